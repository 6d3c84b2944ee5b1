rules:
  - {id: most, assert: "N <= $most"}
