sources: {rows: rows.csv}
template: |
  <Names xmlns:g="urn:xmlgate">
    <Name g:each="$rows" ascii="{transliterate(name, 'ascii')}" sepa="{transliterate(name, 'sepa')}"/>
  </Names>
