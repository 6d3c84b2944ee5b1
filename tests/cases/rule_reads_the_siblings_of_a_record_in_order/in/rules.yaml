record: /all/list/p
rules:
  - {id: trailer, assert: "following-sibling::t and (. | /all/list/t)[1] is ."}
  - {id: heading, assert: "preceding-sibling::h[1] = 1"}
