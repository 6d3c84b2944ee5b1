<Payments>
  <Payment id="P0"/>
</Payments>
