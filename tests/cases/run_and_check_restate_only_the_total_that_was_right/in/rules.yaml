record: /B/R
rules:
  - {id: small, field: "@n", range: {max: 100}}
  - {id: total, context: /B/Total, field: ., equals: "for $c in @cur return sum(../R[@cur=$c]/@n)", restate: true, severity: warning}
