<?xml-model href='p.sch' phase='one'?><?xml-model href='p.sch'?><a/>
