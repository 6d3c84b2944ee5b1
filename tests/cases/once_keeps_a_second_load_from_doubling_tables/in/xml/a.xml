<Batch>
<Order id="1"><Line sku="a"/><Line sku="a"/></Order>
<Order id="2"><Line sku="b"/></Order>
</Batch>
