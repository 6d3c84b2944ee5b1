sources:
  s: a.csv
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" Buyer_Name="{Buyer_Name}" Seller_Name="{Seller_Name}"/></R>
output: {valid: "-"}
