
<g:include href="none.xml"/>
