# What an XSD cannot check. Each rule runs on every DrctDbtTxInf; take away the # to use one.
rules:
#  - {field: EndToEndId, required: true, length: {max: 70}}
#  - {field: EndToEndId, unique: true}
#  - {field: EndToEndId, regex: '[^?]+', message: "{.} has a question mark", severity: warning}
