<Statement opening="abc"/>
