sources: {t: cut.parquet}
template: <Rows xmlns:g="urn:xmlgate"><Row g:each="$t">{id}</Row></Rows>
valid: out.xml
