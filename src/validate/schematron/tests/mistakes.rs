//! What cannot be run is refused at load, by file and line.

use super::*;

#[test]
fn each_mistake_names_its_line() {
    let test = |test: &str| rule("a", &format!("<assert test=\"{test}\"/>"));
    let function = |body: &str| format!("<xsl:function name='u:f'>{body}</xsl:function>");
    for (content, expected) in [
        (test("cuont(b)"), "in test of <assert>: unknown function \"cuont\"; did you mean \"count\"?"),
        (test("$none"), "unknown variable $none"),
        (test("x:b"), "the prefix \"x\" is not declared"),
        (test("u:f(1)") + &function(""), "u:f() takes 0 arguments, not 1"),
        (test("key('k', .)"), "no <xsl:key> has the name \"k\""),
        (test("document(@href)"), "data never picks a file to read"),
        (test("doc('urn:example:codes')"), "is not a local file"),
        (test("doc('none.xml')"), "cannot read none.xml"),
        (rule("a", "<asert test='b'/>"), "<asert> is not supported in a rule"),
        (rule("a", "<assert/>"), "<assert> needs the attribute test"),
        (rule("a", "<assert test='b' diagnostics='d'/>"), "no diagnostic has the id \"d\""),
        (rule("1 + 1", ""), "in context of <rule>: expected a path"),
        (function("<xsl:analyze-string/>"), "<xsl:analyze-string> is not supported in a function"),
        (function("<xsl:sequence select='current()'/>"), "current() is not supported here"),
        (function("<xsl:param name='p' as='xs:strin'/>"), "unknown type \"xs:strin\""),
        ("<xsl:template match='a'/>".into(), "<xsl:template> is not supported in a schema"),
        ("<pattern documents='@href'/>".into(), "the attribute documents of <pattern> is not supported"),
        ("<pattern is-a='t'/>".into(), "no abstract pattern has the id \"t\""),
        ("<include href='r.sch'/>".into(), "leads back to itself"),
        ("<pattern><rule abstract='true' id='x'><extends rule='x'/></rule><rule context='a'><extends rule='x'/></rule></pattern>".into(), "leads back to itself"),
    ] {
        let message = load(&[("r.sch", &schema(&format!("\n{content}")))], None).err().unwrap();
        assert!(message.starts_with("r.sch:2: ") && message.contains(expected), "{message}");
    }
}

#[test]
fn a_schema_that_would_check_nothing_is_refused() {
    for (text, expected) in [
        (schema("<pattern/>"), "no assert or report is active"),
        (schema_with("queryBinding='stx'", ""), "\"stx\" is not supported"),
        (schema_with("defaultPhase='p'", ""), "no phase has the id \"p\""),
        ("<schema/>".into(), "the root element is <schema> in no namespace"),
        ("<schema".into(), "the file is cut short"),
    ] {
        let message = load(&[("r.sch", &text)], None).err().unwrap();
        assert!(message.starts_with("r.sch:1: ") && message.contains(expected), "{message}");
    }
}
