sources: {rows: rows.csv}
template: own.xml
