# What schemas/employee.xsd cannot say.
key: "@id"
rules:
  - {id: email, field: email, regex: '[^@\s]+@[^@\s]+\.[a-z]+'}
  - {id: born, field: born, range: {min: 1940-01-01}}
  - {id: postcode, field: address/postcode, length: 5}
