<!DOCTYPE shop [
<!ENTITY a "one
two">
]>
<shop xmlns:g="urn:xmlgate"><item g:each="$rows">&a;
&b;</item></shop>
