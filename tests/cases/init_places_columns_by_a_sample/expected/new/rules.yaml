# What an XSD cannot check. Each rule runs on every item; take away the # to use one.
rules:
#  - {field: "@no", required: true, length: {max: 70}}
#  - {field: "@no", unique: true}
#  - {field: "@no", regex: '[^?]+', message: "{.} has a question mark", severity: warning}
