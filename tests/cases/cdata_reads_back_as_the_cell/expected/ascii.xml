<?xml version="1.0" encoding="US-ASCII"?>
<?note <![CDATA[ ?>
<Notes>
  <Head>&#8364;<![CDATA[ <all>]]></Head>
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
    <Text>&#8364;&#8364;<![CDATA[ 5 ]]]]>&#8364;<![CDATA[> ]]>&#252;</Text>
    <Plain>&#8364;&#8364; 5 ]]&#8364;&gt; &#252;</Plain>
  </Note>
  <Note id="5">
    <Text><![CDATA[<![CDATA[]]>&#233;</Text>
    <Plain>&lt;![CDATA[&#233;</Plain>
  </Note>
  <Note id="6"/>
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
    <Text>&#8364;&#8364;<![CDATA[ 5 ]]]]>&#8364;<![CDATA[> ]]>&#252;</Text>
    <Plain>&#8364;&#8364; 5 ]]&#8364;&gt; &#252;</Plain>
  </Note>
  <Note id="5">
    <Text><![CDATA[<![CDATA[]]>&#233;</Text>
    <Plain>&lt;![CDATA[&#233;</Plain>
  </Note>
  <Note id="6"/>
</Notes>
