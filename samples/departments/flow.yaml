# Two child tables under each department, in any order. A department with no printers gets no empty wrapper.
sources:
  departments: departments.csv
  employees: {file: employees.csv, parent: departments, key: department}
  printers: {file: printers.csv, parent: departments, key: department}
template: |
  <company xmlns:g="urn:xmlgate">
    <department g:each="$departments" id="{department}" name="{name}">
      <employees>
        <employee g:each="$employees" g:sort-by="name" id="{id}" name="{name}"/>
      </employees>
      <printers>
        <printer g:each="$printers">{printer}</printer>
      </printers>
    </department>
  </company>
xsd: ../../schemas/departments.xsd
output:
  valid: out/company.xml
