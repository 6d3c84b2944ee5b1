<orders xmlns="urn:example:orders">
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
</orders>
