<R xmlns="urn:a" xmlns:b="urn:b"><A><Zip>123</Zip><X>one</X></A><B><b:Zip>123</b:Zip><b:X>2027-01-01</b:X></B></R>
