# What an XSD cannot check. Each rule runs on every employee; take away the # to use one.
rules:
#  - {field: first_name, required: true, length: {max: 70}}
#  - {field: first_name, unique: true}
#  - {field: first_name, regex: '[^?]+', message: "{.} has a question mark", severity: warning}
