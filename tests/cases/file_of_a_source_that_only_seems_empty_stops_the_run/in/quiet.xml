<Pays><Day>2027-03-01</Day></Pays>
