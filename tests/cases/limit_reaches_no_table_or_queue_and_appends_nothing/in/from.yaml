sources: {rows: {queue: "${NO_SUCH_BROKER}", address: in}}
template: |
  <Payments xmlns:g="urn:xmlgate"><Payment g:each="$rows" id="{id}"/></Payments>
