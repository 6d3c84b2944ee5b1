# What an XSD cannot check. Each rule runs on every d:drawing; take away the # to use one.
rules:
#  - {field: title, required: true, length: {max: 70}}
#  - {field: title, unique: true}
#  - {field: title, regex: '[^?]+', message: "{.} has a question mark", severity: warning}
