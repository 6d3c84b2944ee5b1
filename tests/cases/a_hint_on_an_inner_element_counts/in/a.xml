<box xmlns="urn:box" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="urn:box box.xsd">
  <n xmlns="urn:n" xsi:schemaLocation="urn:n n.xsd">ten</n>
</box>
