# What an XSD cannot check. Each rule runs on every Payment; take away the # to use one.
rules:
#  - {field: "@by", required: true, length: {max: 70}}
#  - {field: "@by", unique: true}
#  - {field: "@by", regex: '[^?]+', message: "{.} has a question mark", severity: warning}
