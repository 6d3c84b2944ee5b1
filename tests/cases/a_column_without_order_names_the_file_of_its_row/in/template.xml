<R xmlns:g="urn:xmlgate">
  <X g:each="$rows" g:sort-by="amount">{id}</X>
</R>
