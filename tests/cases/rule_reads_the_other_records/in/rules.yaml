rules:
  - {id: rising, assert: "not(preceding-sibling::Row[1]/N > N)"}
