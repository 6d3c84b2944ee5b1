<a>rows.csv</a>
