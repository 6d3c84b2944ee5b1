<Batch>
  <Shop code="ok"><Order id="A"/><Order id="B"/></Shop>
  <Shop code="closed"><Order id="C"/></Shop>
</Batch>
