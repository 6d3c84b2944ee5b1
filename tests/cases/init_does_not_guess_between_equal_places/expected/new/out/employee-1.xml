<?xml version="1.0" encoding="UTF-8"?>
<employee>
  <first_name>Ada</first_name>
</employee>
