<!DOCTYPE book SYSTEM "book.dtd">
<book>
  &one;
  <chapter id="a"><title/></chapter>
</book>
