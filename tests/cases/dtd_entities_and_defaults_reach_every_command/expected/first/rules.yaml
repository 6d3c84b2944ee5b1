# What an XSD cannot check. Each rule runs on every item; take away the # to use one.
rules:
#  - {field: "@unit", required: true, length: {max: 70}}
#  - {field: "@unit", unique: true}
#  - {field: "@unit", regex: '[^?]+', message: "{.} has a question mark", severity: warning}
