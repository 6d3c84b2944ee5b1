<!DOCTYPE book SYSTEM "book.dtd">
<book>
  &two;
</book>
