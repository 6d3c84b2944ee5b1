<customers xmlns:g="urn:xmlgate">
  <customer g:each="$customers">
    <customer_no>{customer_no}</customer_no>
    <name>{name}</name>
    <city>{city}</city>
    <order g:each="$orders">
      <id>{id}</id>
      <date>{date}</date>
      <line g:each="$lines">
        <Quantity>{Quantity}</Quantity>
        <SKU>{SKU}</SKU>
        <colour>{colour}</colour>
      </line>
    </order>
  </customer>
</customers>
