<t>
<row head="1">1 bad</row>
<row>1</row>
<row>2</row>
</t>