sources: {s: first.csv}
template: <r xmlns:g="urn:xmlgate" g:each="$s">{file-base64(file)}</r>
output: {valid: "sent/{id}.xml"}
