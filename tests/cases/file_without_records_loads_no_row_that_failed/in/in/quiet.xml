<Statement opening="15"/>
