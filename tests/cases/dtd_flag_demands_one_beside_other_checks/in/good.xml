<!DOCTYPE r [<!ELEMENT r (n)><!ELEMENT n (#PCDATA)>]><r><n>1</n></r>
