# What an XSD cannot check. Each rule runs on every Supplier; take away the # to use one.
rules:
#  - {field: SupplierID, required: true, length: {max: 70}}
#  - {field: SupplierID, unique: true}
#  - {field: SupplierID, regex: '[^?]+', message: "{.} has a question mark", severity: warning}
