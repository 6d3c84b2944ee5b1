<e:env xmlns:e='urn:e&amp;f'>
<e:head a='1'>text</e:head>
<n xmlns='urn:n' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation='urn:n n.xsd'>ten</n>
</e:env>
