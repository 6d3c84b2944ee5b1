<Pays><Payment id="2"/></Pays>
