<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="A">
    <Box/>
    <Kept/>
    <Text>t</Text>
  </Row>
</Rows>
