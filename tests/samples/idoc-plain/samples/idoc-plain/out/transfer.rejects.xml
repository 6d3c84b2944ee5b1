<?xml version="1.0" encoding="UTF-8"?>
<rejects>
  <!-- ../idoc/transfer.xml:11: Field[starts-with(., 'DOCNUM=')]/substring-after(., '=') is "480212", which has 6 characters; expected 16 -->
  <Control>
    <Field>DOCNUM=480212</Field>
    <Field>MESTYP=DESADV</Field>
    <Field>SNDPRN=SHOP01</Field>
    <Field>CREDAT=20270226</Field>
    <Field>CRETIM=081547</Field>
  </Control>
  <!-- ../idoc/transfer.xml:21: Field[starts-with(., 'CREDAT=')]/substring-after(., '=') is "26.02.2027"; expected a match for 20\d\d(0[1-9]|1[0-2])[0-3]\d -->
  <Control>
    <Field>DOCNUM=0000000000480213</Field>
    <Field>MESTYP=DESADV</Field>
    <Field>SNDPRN=MILL02</Field>
    <Field>CREDAT=26.02.2027</Field>
    <Field>CRETIM=094003</Field>
  </Control>
  <!-- ../idoc/transfer.xml:29: Field[starts-with(., 'CRETIM=')]/substring-after(., '=') is "250130"; expected a match for ([01]\d|2[0-3])[0-5]\d[0-5]\d -->
  <Control>
    <Field>DOCNUM=0000000000480214</Field>
    <Field>MESTYP=DESADV</Field>
    <Field>SNDPRN=MILL02</Field>
    <Field>CREDAT=20270227</Field>
    <Field>CRETIM=250130</Field>
  </Control>
</rejects>
