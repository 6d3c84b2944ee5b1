# Control records whose fields are NAME=value. A stylesheet moves each name into an attribute before the checks.
input: transfer.xml
xslt: fields.xsl
xsd: ../../schemas/idoc.xsd
rules: ../../rules/idoc.yaml
output:
  valid: out/{$file}.valid.xml
  rejects: out/{$file}.rejects.xml
