<?xml version="1.0" encoding="UTF-8"?>
<Row id="a/b">
  <N>2</N>
</Row>
