sources: {rows: rows.csv, lines: {file: lines.csv, parent: rows, key: id}}
template: |
  <Report xmlns:g="urn:xmlgate"><Sale g:each="$rows" lines="{count($lines)}"/></Report>
output: {write-empty: true}
