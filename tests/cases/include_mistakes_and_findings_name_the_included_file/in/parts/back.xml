<g:include href="../parts/part.xml"/>
