<Batch count="3">
  <Payment by="cash"><Amount>10</Amount><Fee>9</Fee></Payment>
  <Payment by="card"><Amount>9</Amount><Expires>2030-01-01</Expires></Payment>
</Batch>
