//! Functions, keys, documents, code lists and the conversions of XPath 1.0.

use super::*;

const FUNCTIONS: &str = "
    <xsl:function name='u:digit-sum' as='xs:integer'>
      <xsl:param name='digits' as='xs:string?'/>
      <xsl:variable name='first' select='xs:integer(substring($digits, 1, 1))'/>
      <xsl:choose>
        <xsl:when test='not($digits)'>0</xsl:when>
        <xsl:otherwise><xsl:sequence select='$first + u:digit-sum(substring($digits, 2))'/></xsl:otherwise>
      </xsl:choose>
    </xsl:function>
    <function xmlns='http://www.w3.org/1999/XSL/Transform' name='u:is-vowel' as='xs:boolean'>
      <param name='letter'/>
      <variable name='vowels'>aei<text>ou</text></variable>
      <value-of select='contains($vowels, $letter)'/>
    </function>
    <xsl:function name='u:large'>
      <xsl:param name='numbers' as='xs:decimal*'/>
      <xsl:for-each select='$numbers'><xsl:if test='. > $limit'><xsl:sequence select='. + 0.1'/></xsl:if></xsl:for-each>
    </xsl:function>
    <xsl:function name='u:endless'><xsl:sequence select='u:endless()'/></xsl:function>
    <let name='limit' value='/a/@limit'/><let name='circle' value='$circle'/>";

#[test]
fn functions_convert_branch_and_recur() {
    let xml = format!("<a limit='0.1' long='{}'><n>0.1</n><n>0.2</n></a>", "1".repeat(1500));
    let of = |expression| value(FUNCTIONS, expression, &xml);
    assert_eq!(of("u:digit-sum('1234'), u:digit-sum(()), u:digit-sum(@long)"), "10 0 1500");
    assert_eq!(of("u:is-vowel('u'), not(u:is-vowel('x'))"), "true true");
    assert_eq!(of("u:large(n)"), "0.3");
    assert_eq!(of("u:digit-sum(12)"), r#"($digits of u:digit-sum() must be xs:string?, but is "12" (a whole number))"#);
    for endless in ["u:endless()", "$circle"] {
        assert_eq!(of(endless), "(functions or variables call each other 2000 levels deep, which is the limit)");
    }
}

#[test]
fn a_key_finds_nodes_by_value() {
    let keys = "<xsl:key name='k' match='b' use='@n'/><xsl:key name='k' match='c' use='d'/>
                <xsl:key name='size' match='b' use='string-length(@id)'/>";
    let xml = "<a><b n='1' id='p'/><c id='q'><d>1</d><d>2</d></c><g><b n='2' id='rr'/></g></a>";
    assert_eq!(value(keys, "key('k', ('2', '1'))/@id", xml), "p q rr");
    assert_eq!(value(keys, "key('k', '2', g)/@id, key('size', 1e0)/@id, count(key('k', 1))", xml), "rr p 0");
    assert_eq!(value_with("", keys, "key('k', 2)/@id", xml), "q");
}

#[test]
fn a_code_list_is_a_document_of_its_own() {
    let content = "<let name='file' value=\"'lists/codes.xml'\"/><xsl:key name='code' match='c' use='@v'/>
        <let name='own'><c xmlns='' v='Z'/></let>"
        .to_owned()
        + &rule(
            "c",
            "<let name='v' value='@v'/><assert id='d' test='document($file)//c[@v = $v] or $own/c/@v = $v'>x</assert>
             <assert id='k' test=\"key('code', @v, doc($file))\">x</assert>
             <assert id='apart' test=\"count(//c) = 3 and count(doc($file)/*/c[1]/(//c | following::* | preceding::*)) = 2
                                       and not(doc($file)/..) and count(following::*) lt 3 and not(doc-available('none.xml'))\"/>",
        );
    let rules =
        load(&[("r.sch", &schema(&content)), ("lists/codes.xml", "<l><c v='A'/><c v='B'/></l>")], None).unwrap();
    assert_eq!(
        fired_by(&rules, "<a><c v='B'/><c v='Z'/><c v='Y'/></a>"),
        ["k /a/c[2]: x", "d /a/c[3]: x", "k /a/c[3]: x"]
    );
}

#[test]
fn a_list_that_becomes_a_set_gives_the_same_answers() {
    let in_text = "for $c in ('A', 'B', 'C', 'B C', 'D', '') return contains('A B C D', concat(' ', $c, ' '))";
    assert_eq!(value("", in_text, "<a/>"), "false true true true false false");
    let list = "<let name='codes' value=\"tokenize('A B C D E F G H I', '\\s')\"/>";
    let in_list = "b ! (some $code in $codes satisfies normalize-space(.) = $code) => string-join(',')";
    assert_eq!(value(list, in_list, "<a><b> I</b><b>J</b></a>"), "true,false");
}

#[test]
fn the_remainder_of_a_long_integer_is_exact() {
    let xml = format!("<a n='1{}'/>", "0".repeat(96));
    assert_eq!(value("", "xs:integer(@n) mod 97, xs:decimal(concat(@n, '5')) mod 97", &xml), "1 15");
    assert!(value("", "xs:integer(concat(@n, 'x')) mod 97", &xml).contains("is not a whole number"));
}

#[test]
fn the_default_binding_converts_as_xpath_1_does() {
    let xml = "<a low='9' high='10' word='x'><n>600000</n><n>400000</n></a>";
    for (expression, expected) in [
        ("@low < @high", "true"),
        ("@word > 1 or @word <= 1", "false"),
        ("'10.0' = 10", "true"),
        ("@none = false()", "true"),
        ("n = true()", "true"),
        ("n", "600000"),
        ("concat(sum(n), ' ', n + 1, ' ', @none + 1, ' ', 1 div 0)", "1000000 600001 NaN Infinity"),
        ("substring(12345, '2', string-length(n) - 4)", "23"),
        ("name(*)", "n"),
        ("n[last() - 1]", "600000"),
    ] {
        assert_eq!(value_with("", "", expression, xml), expected, "{expression}");
    }
    assert_eq!(value("", "@low < @high", xml), "false");
}

#[test]
fn a_double_that_is_cast_to_a_decimal_keeps_its_binary_value() {
    assert_eq!(value("", "xs:decimal(@n - 1) < 99.1, xs:decimal(@n + 0.4)", "<a n='100.10'/>"), "true 100.5");
}

#[test]
fn the_regular_expressions_of_published_rules_compile() {
    for class in
        [r"[-\\/ ]", r"[a-z+.-]", r"[^@.\s]", r"[!#\$%*+/=?^_`{|}~-]", r"[\w-]", r"[a-z-0-9]", r"[\w-.]", r"[_.\-]"]
    {
        assert_eq!(value("", &format!("matches('-', '^{class}$')"), "<a/>"), "true", "{class}");
    }
}
