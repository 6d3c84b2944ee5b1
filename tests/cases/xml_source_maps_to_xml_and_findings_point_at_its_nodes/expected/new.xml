<?xml version="1.0" encoding="UTF-8"?>
<inventory total="13">
  <article number="001" room="North">4</article>
  <article number="004" room="South">9</article>
</inventory>
