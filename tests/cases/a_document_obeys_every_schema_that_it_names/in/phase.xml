<?xml-model href="n.sch" phase="small"?>
<n>11</n>
