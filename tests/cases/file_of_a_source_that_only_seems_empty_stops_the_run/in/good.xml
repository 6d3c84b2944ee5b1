<Pays><Pay id="1"/></Pays>
