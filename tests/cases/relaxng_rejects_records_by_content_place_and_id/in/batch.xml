<batch>
  <pay id="early">1</pay>
  <head>March</head>
  <pay id="a">1</pay>
  <pay id="b">much</pay>
  <refund>2</refund>
  <pay id="c" for="b">3</pay>
  <foot/>
  <pay id="a">4</pay>
  <pay id="d" for="a">5</pay>
  <foot/>
</batch>
