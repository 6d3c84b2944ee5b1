sources: {rows: rows.csv}
template: |
  <Payments xmlns:g="urn:xmlgate"><Payment g:each="$rows" id="{id}"/></Payments>
valid: {queue: "${NO_SUCH_BROKER}", address: out}
