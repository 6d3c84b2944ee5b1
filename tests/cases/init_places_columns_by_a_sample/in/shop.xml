<shop><item no="a"><name>x</name></item><item no="b"><name>y</name></item></shop>
