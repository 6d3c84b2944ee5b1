<?xml version="1.0" encoding="UTF-8"?>
<Report count="0">
  <Total>0</Total>
  <Sales/>
</Report>
