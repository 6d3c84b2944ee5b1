<Batch xmlns="urn:example:batch" xmlns:g="urn:xmlgate" version="2">  <!-- @version: fixed -->
  <Header>
    <Sender>{$header/sender}</Sender>  <!-- string, at most 35 characters -->
  </Header>
  <Order g:each="$orders" g:group-by="id" id="{id}">  <!-- 1 or more; @id: string -->
    <Date>{date}</Date>  <!-- When it was placed. | date -->
    <Customer>
      <Name>{customer_name}</Name>  <!-- string, at most 35 characters -->
      <!-- optional: City -->
    </Customer>
    <!-- optional: Carrier -->
    <Line g:each="$orders">  <!-- 1 or more -->
      <Sku>{sku}</Sku>  <!-- string, at most 35 characters -->
      <Quantity>{quantity}</Quantity>  <!-- positiveInteger, at least 1 -->
    </Line>
  </Order>
</Batch>
