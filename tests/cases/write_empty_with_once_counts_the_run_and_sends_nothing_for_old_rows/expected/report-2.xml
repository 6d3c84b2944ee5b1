<?xml version="1.0" encoding="UTF-8"?>
<Report count="1">
  <Total>5</Total>
  <Sales>
    <Sale>5</Sale>
  </Sales>
</Report>
