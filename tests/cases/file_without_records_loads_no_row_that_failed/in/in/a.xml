<Statement opening="10"><Entry>5</Entry></Statement>
