
<!DOCTYPE store SYSTEM "store.dtd">
<shop xmlns:g="urn:xmlgate"><item g:each="$rows">{id}</item></shop>
