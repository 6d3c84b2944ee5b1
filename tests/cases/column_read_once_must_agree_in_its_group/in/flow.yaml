sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Group g:each="$rows" g:group-by="group" currency="{currency}" sum="{sum($rows/n)}">
      <Row g:each="$rows" g:record="true" id="{id}"/>
    </Group>
  </Rows>
output: {valid: valid.xml, rejects: rejects.csv}
