checks:
  - {input: "*.xml", rules: rules.yaml}
