sources:
  orders: {file: "*.xml", record: /b/o, fields: {no: "@no"}}
  lines: {file: "*.xml", record: /b/o/l, fields: {no: "../@no", item: "."}, parent: orders, key: [_file, no]}
template: |
  <All xmlns:g="urn:xmlgate">
    <File g:each="$orders" g:group-by="_file" name="{_file}">
      <Order g:each="$orders" no="{no}"><Line g:each="$lines">{item}</Line></Order>
    </File>
  </All>
output: {valid: out/all.xml}
