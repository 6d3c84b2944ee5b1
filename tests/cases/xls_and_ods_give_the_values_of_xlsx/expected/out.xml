<?xml version="1.0" encoding="UTF-8"?>
<All>
  <R id="text">  Größe  &lt;&amp;&gt; 日本</R>
  <R id="lines">a
b	c</R>
  <R id="float">0.3</R>
  <R id="tiny">0.0000001</R>
  <R id="unrounded">2.675</R>
  <R id="tail">0.1</R>
  <R id="zeros">00731</R>
  <R id="hash">0731</R>
  <R id="literal-zero">0731</R>
  <R id="prefix">INV-0731</R>
  <R id="dashes">001-234-567</R>
  <R id="negative">-05</R>
  <R id="red">-05</R>
  <R id="condition">0012</R>
  <R id="percent">0.21</R>
  <R id="euro">1234.5</R>
  <R id="thousands">1234567</R>
  <R id="fraction">1.5</R>
  <R id="int">-123456</R>
  <R id="cents">12.34</R>
  <R id="text-zeros">00731</R>
  <R id="padded-text">00731</R>
  <R id="date">2026-02-03</R>
  <R id="builtin-date">2026-02-03</R>
  <R id="month">2026-02-03</R>
  <R id="hidden-time">2026-02-03T12:00:00</R>
  <R id="midnight">2026-02-03T00:00:00</R>
  <R id="datetime">2026-02-03T18:00:01</R>
  <R id="time">18:00:00</R>
  <R id="date-as-time">2026-02-03T18:00:00</R>
  <R id="short">PT6H</R>
  <R id="duration">PT36H</R>
  <R id="bool">true</R>
  <R id="formula">3</R>
  <R id="formula-text">ab</R>
  <R id="formula-empty"/>
  <R id="formula-bool">false</R>
  <R id="formula-date">2026-02-03</R>
  <R id="early">1900-02-28</R>
</All>
