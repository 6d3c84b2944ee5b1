<?xml version="1.0" encoding="UTF-8"?>
<Rows xmlns="urn:a" xmlns:b="urn:b">
  <Row b:id="A" xml:lang="en">
    <Brace>{007}</Brace>
    <Mixed>Dear <b:Name> Jo </b:Name>, hello</Mixed>
    <Both> Jo  </Both>
    <Fixed/>
  </Row>
</Rows>
