# What an XSD cannot check. Each rule runs on every AuditFile; take away the # to use one.
rules:
#  - {field: ., required: true, length: {max: 70}}
#  - {field: ., unique: true}
#  - {field: ., regex: '[^?]+', message: "{.} has a question mark", severity: warning}
