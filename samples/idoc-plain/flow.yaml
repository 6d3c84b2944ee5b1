# The file of the idoc sample, checked as it is: each rule takes its field apart itself.
input: ../idoc/transfer.xml
rules: ../../rules/idoc-plain.yaml
output:
  valid: out/{$file}.valid.xml
  rejects: out/{$file}.rejects.xml
