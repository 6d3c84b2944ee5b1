sources: {emps: emps.csv}
template: |
  <company xmlns:g="urn:xmlgate">
    <depts>
      <dept g:each="$emps" g:group-by="dept_no" g:key="dept_no" dept_no="{dept_no}">
        <emps><emp g:each="$emps" emp_no="{emp_no}" name="{name}"/></emps>
      </dept>
    </depts>
  </company>
xsd: company.xsd
output: {valid: company.xml, rejects: "{$source}.rejects.csv", append: true}
