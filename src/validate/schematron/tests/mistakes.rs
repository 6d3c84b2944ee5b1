//! What cannot be run is refused at load, by file and line.

use super::*;

#[test]
fn each_mistake_names_its_line() {
    let test = |test: &str| rule("a", &format!("<assert test=\"{test}\"/>"));
    let declared = |body: &str| format!("<xsl:function name='u:f'>{body}</xsl:function>");
    let function = |body: &str| declared(body) + &test("u:f()");
    for (content, expected) in [
        (test("cuont(b)"), "in test of <assert>: unknown function \"cuont\"; did you mean \"count\"?"),
        (test("$none"), "unknown variable $none"),
        (test("x:b"), "the prefix \"x\" is not declared"),
        (test("u:f(1)") + &declared(""), "u:f() takes 0 arguments, not 1"),
        (test("key('k', .)"), "no <xsl:key> has the name \"k\""),
        (test("document(@href)"), "data never picks a file to read"),
        (test("doc('urn:example:codes')"), "it is no local file"),
        (test("doc('none.xml')"), "cannot read none.xml"),
        (rule("a", "<asert test='b'/>"), "<asert> is not supported in a rule"),
        (rule("a", "<assert/>"), "<assert> needs the attribute test"),
        (rule("a", "<assert test='b' diagnostics='d'/>"), "no diagnostic has the id \"d\""),
        (rule("1 + 1", ""), "in context of <rule>: expected a path"),
        (function("<xsl:analyze-string/>"), "<xsl:analyze-string> is not supported in a function"),
        (function("<xsl:sequence select='current()'/>"), "current() is not supported here"),
        (declared("<xsl:param name='p' as='xs:strin'/>") + &test("u:f(1)"), "unknown type \"xs:strin\""),
        ("<xsl:strip-space elements='*'/>".into(), "<xsl:strip-space> is not supported in a schema"),
        ("<patern/>".into(), "<patern> is not supported in a schema"),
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
fn a_mistake_counts_only_if_an_active_rule_reaches_it() {
    let function = |name: &str, body: &str| format!("<xsl:function name='u:{name}'>{body}</xsl:function>");
    let broken = function("f", "<xsl:analyze-string/>");
    let through_others = format!("{broken}<let name='v' value='u:f()'/><xsl:key name='k' match='a' use='u:g()'/>")
        + &function("g", "<xsl:sequence select='u:g(), $v'/>");
    for (declarations, of_rule, reaching, expected) in [
        (&*broken, "", "u:f()", "<xsl:analyze-string> is not supported"),
        (&through_others, "", "key('k', 1)", "<xsl:analyze-string> is not supported"),
        (&function("f", "").repeat(2), "", "u:f()", "u:f is declared twice"),
        (&function("f", "<xsl:text expand-text='yes'>{1}</xsl:text>"), "", "u:f()", "the attribute expand-text"),
        ("<xsl:function name='f'/>", "", "f()", "unknown function"),
        ("<let name='v' value='map{1: 2}'/>", "", "$v", "in value of <let>"),
        ("<let name='v' value=\"doc('none.xml')\"/>", "", "doc($v)", "cannot read none.xml"),
        ("<pattern><let name='v' value='none()'/></pattern>", "", "$v", "unknown function"),
        ("", "<let name='v' value='none()'/><let name='w' value='$v'/>", "$w", "unknown function"),
        ("<xsl:key name='k' match='a' use='b' composite='yes'/>", "", "key('k', 1)", "the attribute composite"),
        ("<xsl:decimal-format NaN='x'/>", "", "format-number(1, '0')", "<xsl:decimal-format> is not supported"),
    ] {
        let with_test = |test: &str| {
            let checks = format!("{of_rule}<assert id='r' test=\"{test}\">no</assert>");
            load(&[("r.sch", &schema(&format!("{declarations}{}", rule("a", &checks))))], None)
        };
        assert_eq!(fired_by(&with_test("b").unwrap(), "<a/>"), ["r /a: no"]);
        let message = with_test(reaching).err().unwrap();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn what_no_active_pattern_needs_is_left_alone() {
    let unused = "<xsl:template match='a'><xsl:number/></xsl:template><u:note when='x'><rule context='a'/></u:note>
        <pattern abstract='true' id='t'><rule context='$a' visit-each='b'><xsl:message/></rule></pattern>
        <diagnostics><diagnostic id='d'><xsl:number/></diagnostic></diagnostics>";
    let active = "<phase id='on'><active pattern='p'/></phase>
        <pattern id='p'><xsl:key name='k' match='a' use='1'/>
          <rule abstract='true' id='x'><assert test='none()'/></rule>
          <rule context='a'><report id='r' test=\"key('k', 1)\">yes</report></rule></pattern>";
    for (inactive, expected) in [
        ("<pattern documents='@href'/>", "the attribute documents"),
        ("<pattern><include href='none.sch'/></pattern>", "cannot read none.sch"),
        ("<pattern><rule context='a' visit-each='b'/></pattern>", "the attribute visit-each"),
        ("<pattern><rule context='a'><assert test='none()'/></rule></pattern>", "unknown function"),
        ("<group/>", "<group> is not supported"),
    ] {
        let text = schema_with("defaultPhase='on'", &format!("{unused}{active}{inactive}<phase id='f' from='a'/>"));
        let in_phase = |phase| load(&[("r.sch", &text)], phase);
        assert_eq!(fired_by(&in_phase(None).unwrap(), "<a/>"), ["r /a: yes"]);
        assert!(in_phase(Some("f")).err().unwrap().contains("the attribute from"));
        let message = in_phase(Some("#ALL")).err().unwrap();
        assert!(message.contains(expected), "{message}");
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
