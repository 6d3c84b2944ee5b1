<list>
<g n="2"></g>
<g n="1"><t id="3"/></g>
</list>
