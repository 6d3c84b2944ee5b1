sources:
  rows: {file: rows.csv, columns: {day: date}}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" g:sort-by="day descending, n, id" no="{position()}" of="{last()}" id="{id}"/>
  </Rows>
output: {valid: valid.xml, rejects: rejects.csv}
