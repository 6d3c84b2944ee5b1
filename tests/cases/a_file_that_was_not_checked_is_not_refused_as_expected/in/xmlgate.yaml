checks:
  - {input: bad, rules: r.sch, expect: fail}
  - {input: bad2, rules: r2.sch, expect: fail}
