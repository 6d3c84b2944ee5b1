sources: {rows: rows.csv}
template: entity.xml
