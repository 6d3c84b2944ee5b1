# What an XSD cannot check. Each rule runs on every row; take away the # to use one.
rules:
#  - {field: id, required: true, length: {max: 70}}
#  - {field: id, unique: true}
#  - {field: id, regex: '[^?]+', message: "{.} has a question mark", severity: warning}
