# A batch that someone else wrote. Two orders are rejected, and the header of what is left is restated.
input: batch.xml
xsd: ../../schemas/orders.xsd
rules: ../../rules/orders.yaml
output:
  valid: out/{$file}.valid.xml
  rejects: out/{$file}.rejects.xml
