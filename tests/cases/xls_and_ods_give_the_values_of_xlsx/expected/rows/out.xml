<?xml version="1.0" encoding="UTF-8"?>
<All>
  <R id="A" buyer="Anna" seller="Olaf" in="Oslo">5</R>
  <R id="D" buyer="x" seller="x" in="x">7</R>
  <R id="D" buyer="x" seller="x" in="x">7</R>
</All>
