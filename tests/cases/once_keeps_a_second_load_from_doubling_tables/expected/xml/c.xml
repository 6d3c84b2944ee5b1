<Batch>
<Order id="1"><Line sku="z"/></Order>
<Order id="4"><Line sku="d"/></Order>
</Batch>
