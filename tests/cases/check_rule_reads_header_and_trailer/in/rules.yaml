record: /Rows/Row
rules:
  - {id: least, assert: ". >= ../Least"}
  - {id: most, assert: ". <= /Rows/Most"}
