input: pay.xml
