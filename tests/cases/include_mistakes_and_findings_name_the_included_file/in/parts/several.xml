<g:include href="two.xml" g:if="true()"/>
