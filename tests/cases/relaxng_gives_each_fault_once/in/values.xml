<orders xmlns="urn:example:orders">
  <order id="good" after="item unknown"><customer>Ada</customer><quantity>1</quantity></order>
  <order id="values"><customer/><unit>crat</unit><quantity>100</quantity></order>
  <order id="item"><customer>Ada</customer><size>1 wide</size><quantity>1</quantity></order>
  <order id="items"><customer>Ada</customer><size>1 2 3</size><quantity>1</quantity></order>
  <order ID="a"><customer>Ada</customer><quantity>1</quantity></order>
  <order><customer>Ada</customer><quantity>1</quantity></order>
  <order id="dates" paid="2027-02-30" due="2027-03-01"><customer>Ada</customer><quantity>1</quantity></order>
  <order id="good"><customer>Ada</customer><quantity>1</quantity></order>
  <order id="dangling" after="good nowhere"><customer>Ada</customer><quantity>1</quantity></order>
  <ordr id="unknown"><customer>Ada</customer></ordr>
</orders>
