<?xml version="1.0" encoding="UTF-8"?>
<employee>
  <first_name>Bo</first_name>
</employee>
