<?xml version="1.0" encoding="UTF-8"?>
<B>
  <Total cur="EUR">5</Total>
  <Total cur="USD">7</Total>
  <R id="A" cur="EUR" n="5"/>
  <R id="B" cur="USD" n="7"/>
  <R id="C" cur="USD" n="900"/>
</B>
