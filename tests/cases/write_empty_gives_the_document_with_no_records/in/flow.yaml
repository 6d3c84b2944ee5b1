sources: {rows: rows.csv}
template: |
  <Report xmlns:g="urn:xmlgate" count="{count($rows)}">
    <Total>{sum($rows/amount)}</Total>
    <Sales><Sale g:each="$rows[status = 'paid']">{amount}</Sale></Sales>
  </Report>
xsd: report.xsd
output: {write-empty: true}
