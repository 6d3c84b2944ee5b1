<batch>
  <head>March</head>
  <pay id="a">1</pay>
  <pay id="d" for="a">5</pay>
  <foot/>
</batch>
