<Rows>
  <Group sum="3"><Row id="A">1</Row><Row id="B">2</Row></Group>
  <Group sum="8"><Row id="C">3</Row><Row id="D">4</Row></Group>
</Rows>
