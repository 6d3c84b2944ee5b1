<?xml-model href='p.sch' phase='one'?><?xml-model href='q.sch'?><a a='1'/>
