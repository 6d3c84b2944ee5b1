<?xml-model n.xsd?>
<n/>
