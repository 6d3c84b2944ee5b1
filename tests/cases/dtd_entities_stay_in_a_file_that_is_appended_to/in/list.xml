<!DOCTYPE list SYSTEM "list.dtd">
<list>
  <item>&shop;</item>
</list>
