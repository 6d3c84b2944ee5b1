sources: {depts: depts.csv}
template: |
  <company xmlns:g="urn:xmlgate">
    <depts>
      <dept g:each="$depts" g:key="dept_no" dept_no="{dept_no}" dept_name="{dept_name}"/>
    </depts>
  </company>
xsd: company.xsd
output: {valid: company.xml, rejects: "{$source}.rejects.csv", append: true}
