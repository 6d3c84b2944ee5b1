sources: {rows: rows.csv}
template: twice.xml
