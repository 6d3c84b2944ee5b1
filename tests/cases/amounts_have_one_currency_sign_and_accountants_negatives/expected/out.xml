<?xml version="1.0" encoding="UTF-8"?>
<All>
  <R id="1">1234.50</R>
  <R id="2">-5.00</R>
  <R id="3">-0.25</R>
  <R id="4">-3.10</R>
  <R id="5">0</R>
  <R id="9">0.00</R>
</All>
