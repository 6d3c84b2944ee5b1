# What an XSD cannot check. Each rule runs on every customer; take away the # to use one.
rules:
#  - {field: customer_no, required: true, length: {max: 70}}
#  - {field: customer_no, unique: true}
#  - {field: customer_no, regex: '[^?]+', message: "{.} has a question mark", severity: warning}
