sources: {printers: printers.csv}
template: |
  <company xmlns:g="urn:xmlgate">
    <depts>
      <dept g:each="$printers" g:group-by="dept_no" g:key="@dept_no" dept_no="{dept_no}">
        <printers><printer g:each="$printers" name="{printer}"/></printers>
      </dept>
    </depts>
  </company>
xsd: company.xsd
output: {valid: company.xml, rejects: "{$source}.rejects.csv", append: true}
