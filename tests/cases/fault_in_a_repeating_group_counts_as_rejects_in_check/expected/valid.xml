<Batch>
  <Shop code="ok"><Order id="A"/><Order id="B"/></Shop>
</Batch>
