<?xml version="1.0" encoding="UTF-8"?>
<Transfer>
  <Control>
    <Field>DOCNUM=0000000000480211</Field>
    <Field>MESTYP=DESADV</Field>
    <Field>SNDPRN=SHOP01</Field>
    <Field>CREDAT=20270226</Field>
    <Field>CRETIM=081512</Field>
  </Control>
  <Control>
    <Field>DOCNUM=0000000000480215</Field>
    <Field>MESTYP=DESADV</Field>
    <Field>SNDPRN=DEPOT7</Field>
    <Field>CREDAT=20270227</Field>
    <Field>CRETIM=163359</Field>
  </Control>
</Transfer>
