<Batch n="3">
<Order id="A" qty="1"/>
<Order id="C" qty="1"/>
</Batch>
