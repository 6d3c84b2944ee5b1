destination: out.xml
