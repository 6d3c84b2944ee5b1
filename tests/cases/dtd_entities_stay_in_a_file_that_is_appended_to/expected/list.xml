<!DOCTYPE list SYSTEM "list.dtd">
<list>
  <item>&shop;</item>
  <item>Market</item>
</list>
