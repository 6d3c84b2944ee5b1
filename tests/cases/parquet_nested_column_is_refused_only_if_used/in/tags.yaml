sources: {t: t.parquet}
template: <Rows xmlns:g="urn:xmlgate"><Row g:each="$t">{tags}</Row></Rows>
valid: out.xml
