sources: {rows: rows.csv}
template: ascii.xml
output: {encoding: US-ASCII}
