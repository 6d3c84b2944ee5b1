input: bank.zip
record: Entry
fields: {_file: _file, amount: .}
output: {valid: {db: "sqlite:bank.db", table: entries}, rejects: rejects.csv}
