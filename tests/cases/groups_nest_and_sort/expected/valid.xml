<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Region name="S" sum="9">
    <Town name="a" count="2">
      <Row id="B">
        <N>2</N>
      </Row>
      <Row id="E">
        <N>4</N>
      </Row>
    </Town>
    <Town name="c" count="1">
      <Row id="D">
        <N>3</N>
      </Row>
    </Town>
  </Region>
  <Region name="N" sum="1">
    <Town name="a" count="1">
      <Row id="A">
        <N>1</N>
      </Row>
    </Town>
  </Region>
  <Region sum="2">
    <Town name="a" count="1">
      <Row id="F">
        <N>2</N>
      </Row>
    </Town>
  </Region>
</Rows>
