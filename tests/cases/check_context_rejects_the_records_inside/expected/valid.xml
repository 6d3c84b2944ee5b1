<Rows>
  <Group sum="3"><Row id="A">1</Row><Row id="B">2</Row></Group>
</Rows>
