<!DOCTYPE r [<!ELEMENT r (n)><!ELEMENT n (#PCDATA)>]><r a='1'><n>x</n></r>
