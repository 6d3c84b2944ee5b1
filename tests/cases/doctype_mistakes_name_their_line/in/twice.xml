<!DOCTYPE shop [
<!ELEMENT shop ANY>
<!ELEMENT shop ANY>
]>
<shop xmlns:g="urn:xmlgate"><item g:each="$rows">{id}</item></shop>
