<?xml version="1.0" encoding="UTF-8"?>
<employee id="702">
  <name>Emil Sorge</name>
  <born>1995-11-30</born>
</employee>
