<Pays><Old><Pay id="2"/></Old></Pays>
