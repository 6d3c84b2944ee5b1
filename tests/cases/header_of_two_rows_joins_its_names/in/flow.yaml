sources:
  t: {file: t.csv, columns: {amount: decimal}}
template: |
  <All xmlns:g="urn:xmlgate"><R g:each="$t" id="{id}" buyer="{Buyer_Name}" seller="{Seller_Name}" in="{seller_city}">{amount}</R></All>
output: {valid: out.xml, rejects: rejects.csv}
