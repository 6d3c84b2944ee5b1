<!DOCTYPE r [
  <!ENTITY % all SYSTEM "twice.dtd">
  %all;
  <!ATTLIST r a (x | x) #IMPLIED>
]>
<r/>
