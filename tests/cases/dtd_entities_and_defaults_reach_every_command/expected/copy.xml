<?xml version="1.0"?>
<list xmlns:l="urn:links"><item unit="piece" l:type="simple">Cup of Corner &amp; Co</item><item unit="box" l:type="simple">Jug of Corner &amp; Co, "100%"</item></list>
