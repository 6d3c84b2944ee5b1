<Batch>
<Order id="2"><Line sku="b"/></Order>
<Order id="3"/>
</Batch>
