<Batch xmlns:g="urn:xmlgate" count="1">  <!-- TODO @count: int, at least -2147483648, at most 2147483647 -->
  <!-- a choice of Payment*, Payment* -->
  <Payment g:each="$Payment" by="{by}">  <!-- 1 or more; @by: token -->
    <Amount>{Amount}</Amount>  <!-- decimal -->
    <Fee>{Fee}</Fee>  <!-- optional, decimal -->
    <Expires>{Expires}</Expires>  <!-- date -->
  </Payment>
  <Payment g:each="$Payment2" by="{by}">  <!-- 1 or more; @by: token -->
    <Amount>{Amount}</Amount>  <!-- decimal -->
    <Fee>{Fee}</Fee>  <!-- optional, decimal -->
  </Payment>
</Batch>
