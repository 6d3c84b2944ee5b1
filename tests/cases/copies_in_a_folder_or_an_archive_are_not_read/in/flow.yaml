sources:
  s: in
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}" amt="{amt}"/></R>
output: {valid: "-"}
