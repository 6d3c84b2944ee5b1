<!DOCTYPE batch SYSTEM "batch.dtd">
<batch>
  <order id="a"><seller>&us;</seller></order>
  <order id="b"><seller>&us;</seller><seller/></order>
  <order id="c" after="b"><seller/></order>
  <order id="d" after="a"><seller/></order>
</batch>
