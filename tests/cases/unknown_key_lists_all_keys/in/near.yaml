soruces: {a: a.csv}
