sources:
  orders: orders.csv
  countries: {file: countries.csv, lookup: orders, key: {code: country}}
template: |
  <Orders xmlns:g="urn:xmlgate">
    <Order g:each="$orders" id="{id}" date="{date}">
      <Date>{date}</Date><Due>{date}</Due>
      <Country>{$countries/name}</Country>
      <Qty>{qty}</Qty>
      <Email>{email}</Email>
    </Order>
  </Orders>
xsd: orders.xsd
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
