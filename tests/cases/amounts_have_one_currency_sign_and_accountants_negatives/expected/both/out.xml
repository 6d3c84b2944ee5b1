<?xml version="1.0" encoding="UTF-8"?>
<All>
  <R id="1">1234.50</R>
  <R id="2">-1234</R>
  <R id="3">-2.00</R>
</All>
