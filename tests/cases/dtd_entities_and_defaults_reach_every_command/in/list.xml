<!DOCTYPE list SYSTEM "list.dtd">
<list><item>Cup of &shop;</item>&more;</list>
