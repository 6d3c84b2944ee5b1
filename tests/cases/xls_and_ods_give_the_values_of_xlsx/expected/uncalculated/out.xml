<?xml version="1.0" encoding="UTF-8"?>
<All>
  <R id="long">18000 é€é€</R>
  <R id="z">5 0731</R>
</All>
