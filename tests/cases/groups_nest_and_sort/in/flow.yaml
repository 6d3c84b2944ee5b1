sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Region g:each="$rows" g:group-by="region" g:sort-by="region descending" name="{region}" sum="{sum($rows/n)}">
      <Town g:each="$rows" g:group-by="town" name="{town}" count="{count($rows)}">
        <Row g:each="$rows" g:record="true" id="{id}"><N>{n}</N></Row>
      </Town>
    </Region>
  </Rows>
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
