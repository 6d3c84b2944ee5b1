<?xml version="1.0" encoding="UTF-8"?>
<rejects>
  <!-- transfer.xml:11: Field is "480212", which has 6 characters; expected 16 [in the transformed XML] -->
  <Control>
    <Field name="DOCNUM">480212</Field>
    <Field name="MESTYP">DESADV</Field>
    <Field name="SNDPRN">SHOP01</Field>
    <Field name="CREDAT">20270226</Field>
    <Field name="CRETIM">081547</Field>
  </Control>
  <!-- transfer.xml:21: Field is "26.02.2027"; expected a match for 20\d\d(0[1-9]|1[0-2])[0-3]\d [in the transformed XML] -->
  <Control>
    <Field name="DOCNUM">0000000000480213</Field>
    <Field name="MESTYP">DESADV</Field>
    <Field name="SNDPRN">MILL02</Field>
    <Field name="CREDAT">26.02.2027</Field>
    <Field name="CRETIM">094003</Field>
  </Control>
  <!-- transfer.xml:29: Field is "250130"; expected a match for ([01]\d|2[0-3])[0-5]\d[0-5]\d [in the transformed XML] -->
  <Control>
    <Field name="DOCNUM">0000000000480214</Field>
    <Field name="MESTYP">DESADV</Field>
    <Field name="SNDPRN">MILL02</Field>
    <Field name="CREDAT">20270227</Field>
    <Field name="CRETIM">250130</Field>
  </Control>
</rejects>
