sources:
  items: {file: list.xml, record: /list/item, fields: {name: ., unit: "@unit"}}
template: <names xmlns:g="urn:xmlgate"><name g:each="$items" unit="{unit}">{name}</name></names>
output: {valid: names.xml}
