sources:
  items:
    file: old.xml
    record: /stock/shelf/item
    fields: {sku: "@sku", count: count, room: ../room}
    columns: {count: integer}
template: |
  <inventory xmlns:g="urn:xmlgate" total="{sum($items/count)}">
    <article g:each="$items" number="{sku}" room="{room}">{count}</article>
  </inventory>
output: {valid: new.xml, rejects: bad.csv}
