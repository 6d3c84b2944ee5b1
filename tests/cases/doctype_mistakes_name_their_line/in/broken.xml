<!DOCTYPE shop [
<!ELEMENT shop (item>
]>
<shop xmlns:g="urn:xmlgate"><item g:each="$rows">{id}</item></shop>
