<g:include/>
