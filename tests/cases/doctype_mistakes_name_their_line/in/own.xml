<!DOCTYPE shop SYSTEM "own.dtd">
<shop xmlns:g="urn:xmlgate"><item g:each="$rows">{id}</item></shop>
