# One document for each employee. The XSD says which blanks are left out, and which reject the row.
sources:
  employees: employees.csv
template: |
  <employee xmlns:g="urn:xmlgate" g:each="$employees" id="{id}">
    <name>{first_name} {last_name}</name>
    <email>{email}</email>
    <born>{born}</born>
    <address>
      <city>{city}</city>
      <region>{region}</region>
      <postcode>{postcode}</postcode>
    </address>
  </employee>
xsd: ../../schemas/employee.xsd
rules: ../../rules/employee.yaml
output:
  valid: out/employee-{id}.xml
  rejects: out/rejects.csv
