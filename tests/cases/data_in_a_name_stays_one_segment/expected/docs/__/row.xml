<?xml version="1.0" encoding="UTF-8"?>
<Row id="..">
  <N>3</N>
</Row>
