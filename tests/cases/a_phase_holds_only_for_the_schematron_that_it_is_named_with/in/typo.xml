<?xml-model href='p.sch' phase='ones'?><a/>
