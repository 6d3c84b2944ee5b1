<table>
  <row>amount</row>
  <row>1.50</row>
  <row>2</row>
</table>
