<?xml version="1.0" encoding="UTF-8"?>
<All>
  <R id="A" buyer="Anna" seller="Olaf" in="Oslo">1.5</R>
</All>
