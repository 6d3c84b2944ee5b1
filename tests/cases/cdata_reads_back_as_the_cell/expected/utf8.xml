<?xml version="1.0" encoding="UTF-8"?>
<Notes>
  <Head><![CDATA[€ <all>]]></Head>
  <Note id="1">
    <Text><![CDATA[<b>Tom & Jerry</b>]]></Text>
    <Plain>&lt;b&gt;Tom &amp; Jerry&lt;/b&gt;</Plain>
  </Note>
  <Note id="2">
    <Text><![CDATA[a]]]]><![CDATA[>b]]]]]><![CDATA[>>]]></Text>
    <Plain>a]]&gt;b]]]&gt;&gt;</Plain>
  </Note>
  <Note id="3">
    <Text><![CDATA[one]]>&#13;<![CDATA[
two]]>&#13;</Text>
    <Plain>one&#13;
two&#13;</Plain>
  </Note>
  <Note id="4">
    <Text><![CDATA[€€ 5 ]]€> ü]]></Text>
    <Plain>€€ 5 ]]€&gt; ü</Plain>
  </Note>
  <Note id="5">
    <Text><![CDATA[<![CDATA[é]]></Text>
    <Plain>&lt;![CDATA[é</Plain>
  </Note>
  <Note id="6"/>
</Notes>
