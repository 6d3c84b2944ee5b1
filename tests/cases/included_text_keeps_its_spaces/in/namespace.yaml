sources: {s: a.csv}
template: <R xmlns:g="urn:xmlgate"><r g:each="$s"><g:include xmlns="urn:z" href="and.xml"/></r></R>
