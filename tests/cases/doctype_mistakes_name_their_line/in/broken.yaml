sources: {rows: rows.csv}
template: broken.xml
