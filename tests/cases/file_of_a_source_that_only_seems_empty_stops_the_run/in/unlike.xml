<Pays><Transfer id="2"/></Pays>
