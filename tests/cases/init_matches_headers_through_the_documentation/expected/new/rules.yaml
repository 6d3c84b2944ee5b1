# What an XSD cannot check. Each rule runs on every R10; take away the # to use one.
rules:
#  - {field: F01, required: true, length: {max: 70}}
#  - {field: F01, unique: true}
#  - {field: F01, regex: '[^?]+', message: "{.} has a question mark", severity: warning}
