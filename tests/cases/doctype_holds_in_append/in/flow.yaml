sources: {rows: rows.csv}
template: |
  <!DOCTYPE shop [
  <!ELEMENT shop (item*)>
  <!ELEMENT item (#PCDATA)>
  <!ATTLIST item id ID #REQUIRED unit (piece | box) "piece">
  <!ENTITY maker "Smith &amp; Sons">
  ]>
  <shop xmlns:g="urn:xmlgate">
    <item g:each="$rows" id="{id}" unit="{unit}">{title} by &maker;</item>
  </shop>
max-rejects: 1
output: {append: true}
