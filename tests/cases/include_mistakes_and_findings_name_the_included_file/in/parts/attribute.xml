<g:include href="two.xml" id="1"/>
