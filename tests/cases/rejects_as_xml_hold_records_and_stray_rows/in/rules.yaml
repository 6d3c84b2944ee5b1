rules:
  - {id: digit, field: Line, regex: "[0-9]"}
