<Batch xmlns="urn:example:batch" xmlns:g="urn:xmlgate" version="2">  <!-- @version: fixed -->
  <Header>
    <Sender>{$Header_Sender}</Sender>  <!-- TODO string, at most 35 characters -->
  </Header>
  <Order g:each="$orders" id="{id}">  <!-- 1 or more; @id: string -->
    <Date>{date}</Date>  <!-- When it was placed. | date -->
    <Customer>
      <Name>{$customers/name}</Name>  <!-- string, at most 35 characters -->
      <City>{$customers/city}</City>  <!-- optional, string, at most 35 characters -->
    </Customer>
    <!-- optional: Carrier -->
    <Line g:each="$lines" id="{id}">  <!-- 1 or more; @id: string -->
      <Sku>{SKU}</Sku>  <!-- string, at most 35 characters -->
      <Quantity>{Quantity}</Quantity>  <!-- positiveInteger, at least 1 -->
    </Line>
  </Order>
</Batch>
