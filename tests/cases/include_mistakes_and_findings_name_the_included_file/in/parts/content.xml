<g:include href="two.xml"><A/></g:include>
