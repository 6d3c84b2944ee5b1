sources: {rows: rows.csv}
template: |
  <Report xmlns:g="urn:xmlgate" count="{count($rows)}">
    <Total>{sum($rows/amount)}</Total>
    <Sales><Sale g:each="$rows[status = 'paid']">{amount}</Sale></Sales>
  </Report>
allow-empty: true
output: {valid: "report-{$run}.xml", write-empty: true, once: {key: id, journal: sent.db}}
