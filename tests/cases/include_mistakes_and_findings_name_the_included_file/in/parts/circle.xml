<A>
<g:include href="back.xml"/></A>
