sources:
  s: {file: a.json, record: "data[approved]", fields: {id: id, amt: "if (refund) then -amt else amt", has_flag: exists(refund)}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}" amt="{amt}" has_flag="{has_flag}"/></R>
output: {valid: "-"}
