<stock>
  <shelf code="A">
    <item sku="001">
      <count>4</count>
    </item>
    <item sku="002">
      <count>many</count>
    </item>
    <item sku="003"><count>1</count><count>2</count></item>
    <room>North</room>
  </shelf>
  <shelf code="B"><item sku="004"><count>9</count></item><room>South</room></shelf>
</stock>
