sources: {rows: rows.csv}
template: template.xml
output: {valid: "shop-{$part}.xml", split: 2}
