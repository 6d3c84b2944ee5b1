<!DOCTYPE batch SYSTEM "batch.dtd">
<batch>
  <order id="a"><seller>&us;</seller></order>
  <order id="d" after="a"><seller/></order>
</batch>
