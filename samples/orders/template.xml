<OrderBatch xmlns="urn:example:orders:1" xmlns:g="urn:xmlgate">
  <Header>
    <BatchId>{$batch}</BatchId>
    <OrderCount>{count($orders)}</OrderCount>
    <ControlSum>{sum($orders/total)}</ControlSum>
  </Header>
  <Order g:each="$orders" id="{order_id}">
    <Date>{date}</Date>
    <Status>{status}</Status>
    <Customer>
      <Name>{customer}</Name>
      <Email>{email}</Email>
      <Country>{$countries/name}</Country>
    </Customer>
    <Note>{note}</Note>
    <Total currency="EUR">{total}</Total>
    <Line g:each="$lines" no="{position()}">
      <Sku>{sku}</Sku>
      <Quantity>{quantity}</Quantity>
      <Price>{price}</Price>
    </Line>
  </Order>
</OrderBatch>
