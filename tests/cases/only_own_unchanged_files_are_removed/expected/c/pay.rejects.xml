<?xml version="1.0" encoding="UTF-8"?>
<rejects>
  <!-- pay.002:1: x is "-1"; expected at least 0 -->
  <x>-1</x>
</rejects>
