<!DOCTYPE r [<!ELEMENT r (n)><!ELEMENT n ANY>]><n><n>1</n></n>
