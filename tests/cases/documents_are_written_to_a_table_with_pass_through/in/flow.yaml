sources:
  staff:
    file: staff.csv
    columns:
      pay: {type: decimal, decimal: ","}
      initial: {value: "substring(name, 1, 1)"}
template: |
  <person xmlns:g="urn:xmlgate" g:each="$staff"><name>{name}</name><pay>{pay}</pay></person>
output:
  valid: people.jsonl
  rejects: bad.csv
  pass-through: [Staff No, initial]
  indent: false
