# What an XSD cannot check. Each rule runs on every PmtInf; take away the # to use one.
rules:
#  - {field: ReqdColltnDt, required: true, length: {max: 70}}
#  - {field: ReqdColltnDt, unique: true}
#  - {field: ReqdColltnDt, regex: '[^?]+', message: "{.} has a question mark", severity: warning}
