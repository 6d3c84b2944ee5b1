# One file, read once, gives two tables. Each employee's row carries the city, which comes later in the company.
input: companies.xml
xsd: ../../schemas/companies.xsd
record: /Register/Company
out-dir: out
tables:
  companies:
    record: /Register/Company
    fields:
      id: "@id"
      name: Name
      city: Office/City
      postcode: Office/PostCode
      employees: count(Employee)
  employees:
    record: /Register/Company/Employee
    when: not(Left)
    fields:
      company: ../@id
      city: ../Office/City
      number: "@no"
      name: Name
      role: Role
      phones: string-join(Phone, '; ')
