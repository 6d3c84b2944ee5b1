<table>
  <row>amount</row>
  <row>1.50</row>
  <row>amount</row>
  <row>2</row>
</table>
