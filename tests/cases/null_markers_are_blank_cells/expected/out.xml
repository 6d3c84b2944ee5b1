<?xml version="1.0" encoding="UTF-8"?>
<All>
  <R id="1">5</R>
  <R id="2"/>
  <R id="3" name="Null">7</R>
</All>
