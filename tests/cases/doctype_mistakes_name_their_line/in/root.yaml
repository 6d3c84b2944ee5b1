sources: {rows: rows.csv}
template: root.xml
