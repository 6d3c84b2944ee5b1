<orders xmlns="urn:example:orders">
  <order id="good" after="misspelt unknown"><customer>Ada</customer><quantity>1</quantity></order>
  <order id="misspelt"><custmer>Ada</custmer><quantity>1</quantity></order>
  <order id="missing"><quantity>1</quantity></order>
  <order id="short"><customer>Ada</customer></order>
  <order id="swapped"><quantity>1</quantity><customer>Ada</customer></order>
  <order id="twice"><customer>Ada</customer><customer>Ada</customer><quantity>1</quantity></order>
  <order id="late"><customer>Ada</customer><quantity>1</quantity><unit>box</unit></order>
  <order id="both"><customer>Ada</customer><quantity>1</quantity><pickup/><address/></order>
  <order id="foreign"><customer xmlns="">Ada</customer><quantity>1</quantity></order>
  <order id="extra"><customer>Ada</customer><colour><shade/></colour><quantity>1</quantity></order>
  <order id="words"><customer>Ada</customer>and<quantity>1</quantity></order>
  <order id="markup"><customer>Ada</customer><quantity>1<b/></quantity></order>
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
