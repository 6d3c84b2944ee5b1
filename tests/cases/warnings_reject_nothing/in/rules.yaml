rules:
  - {id: small, field: N, range: {max: 9}, severity: warning}
