<env><n xmlns='urn:n' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation='urn:n n.xsd'>10</n></env>
