<?xml version="1.0" encoding="UTF-8"?>
<Docs>
  <Terms>JVBERiB0ZXJtcwo=</Terms>
  <Doc id="1"/>
  <Doc id="2"/>
  <Count>2</Count>
</Docs>
