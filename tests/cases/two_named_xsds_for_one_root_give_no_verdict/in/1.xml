<?xml-model href='a.xsd'?><?xml-model href='b.xsd'?><n>x</n>
