<?xml version="1.0" encoding="UTF-8"?>
<Transfer>
  <Control>
    <Field name="DOCNUM">0000000000480211</Field>
    <Field name="MESTYP">DESADV</Field>
    <Field name="SNDPRN">SHOP01</Field>
    <Field name="CREDAT">20270226</Field>
    <Field name="CRETIM">081512</Field>
  </Control>
  <Control>
    <Field name="DOCNUM">0000000000480215</Field>
    <Field name="MESTYP">DESADV</Field>
    <Field name="SNDPRN">DEPOT7</Field>
    <Field name="CREDAT">20270227</Field>
    <Field name="CRETIM">163359</Field>
  </Control>
</Transfer>
