<?xml version="1.0" encoding="UTF-8"?>
<All>
  <R id="0001" name="Anna, &quot;A&quot;">12.50</R>
  <R id="0002" name="Jörg Größe">-3.00</R>
  <R id="0008" name="Jörg">8.00</R>
  <R id="0009" name="Eve">9.00</R>
  <R id="0010" name="Ida">10.00</R>
  <R id="0011" name="Una">11.00</R>
  <R id="0012" name="Max">12.00</R>
  <R id="0013" name="Kai">13.00</R>
</All>
