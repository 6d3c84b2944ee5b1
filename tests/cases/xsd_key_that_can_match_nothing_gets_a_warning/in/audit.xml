<Audit xmlns="urn:audit" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="urn:audit audit.xsd"><Customer id="1"/><Customer id="1"/></Audit>
