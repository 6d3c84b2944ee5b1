# What an XSD cannot check. Each rule runs on every Customer; take away the # to use one.
rules:
#  - {field: CustomerID, required: true, length: {max: 70}}
#  - {field: CustomerID, unique: true}
#  - {field: CustomerID, regex: '[^?]+', message: "{.} has a question mark", severity: warning}
