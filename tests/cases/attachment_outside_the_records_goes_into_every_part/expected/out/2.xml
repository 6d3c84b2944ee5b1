<?xml version="1.0" encoding="UTF-8"?>
<Docs>
  <Terms>JVBERiB0ZXJtcwo=</Terms>
  <Doc id="3"/>
  <Count>1</Count>
</Docs>
