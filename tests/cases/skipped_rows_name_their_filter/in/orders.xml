<Orders>
<Order id="1"/>
<Order id="2"/>
</Orders>
