rules:
  - {id: email, field: Email, regex: '[^@]+@[^@]+'}
  - {id: country-long, field: Country, length: {min: 3}}
