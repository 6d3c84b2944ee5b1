<?xml version="1.0" encoding="UTF-8"?>
<All>
  <R>5</R>
  <R>6</R>
</All>
