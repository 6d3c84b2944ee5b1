sources: {rows: ../data/rows.csv}
template: template.xml
xsd: schema.xsd
output: {valid: done/valid.xml}
