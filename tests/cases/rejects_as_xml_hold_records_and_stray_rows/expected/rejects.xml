<?xml version="1.0" encoding="UTF-8"?>
<rejects>
  <!-- lines.csv:3: n is "22"; expected a match for [0-9] -->
  <Order id="B--">
    <Line>22</Line>
  </Order>
  <!-- lines.csv:4: id is "Z- ->", which matches no row of orders.csv -->
  <row source="lines">
    <cell column="id">Z--&gt;</cell>
    <cell column="n">3</cell>
  </row>
</rejects>
