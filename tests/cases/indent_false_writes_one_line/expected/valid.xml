<?xml version="1.0" encoding="UTF-8"?>
<Rows count="2"><Row id="A"><N>1</N></Row><Row id="B"><N>2</N></Row></Rows>
