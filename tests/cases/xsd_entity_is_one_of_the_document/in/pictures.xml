<!DOCTYPE Pictures [
  <!NOTATION png SYSTEM "image/png">
  <!ENTITY logo SYSTEM "logo.png" NDATA png>
  <!ENTITY name "text">
  <!-- <!ENTITY old SYSTEM "old.png" NDATA png> -->
]>
<Pictures>
  <Picture>logo</Picture>
  <Picture>name</Picture>
  <Picture>old</Picture>
</Pictures>
