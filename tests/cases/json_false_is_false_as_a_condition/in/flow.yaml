sources:
  s: {file: a.json, record: "data[approved]", fields: {id: id, amt: "if (refund) then -amt else amt", has_flag: exists(refund), is_held: "not(not(holds/on))", has_failed: "not(not(checks/*[. = 'false']))"}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}" amt="{amt}" has_flag="{has_flag}" is_held="{is_held}" has_failed="{has_failed}"/></R>
output: {valid: "-"}
