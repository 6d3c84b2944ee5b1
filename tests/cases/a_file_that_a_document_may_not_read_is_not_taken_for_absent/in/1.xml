<?xml-model href='r.sch'?><a/>
