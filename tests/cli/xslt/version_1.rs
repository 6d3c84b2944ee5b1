//! Where libxslt by itself would give a wrong result and report success.

use super::{COPY, sheet};
use crate::work::{Run, Work};

const PREFIXES: &str = r#"xmlns:dyn="http://exslt.org/dynamic" xmlns:s="http://exslt.org/strings""#;
const AMOUNTS: &str = r#"<r sum="sum(x)" bad="1 +"><x>1000000000.25</x><x>234567890.87</x></r>"#;

/// `content` is that of the result's root, and stands on line 2 with `declarations`.
fn run_with(declarations: &str, content: &str, xml: &str) -> Run {
    let template =
        format!(r#"<xsl:template match="/*" {PREFIXES}><xsl:element name="o">{content}</xsl:element></xsl:template>"#);
    let work = Work::new();
    work.write("a.xml", xml).write("s.xsl", sheet("1.0", &format!("{declarations}{template}")));
    work.run("check a.xml --xslt s.xsl --valid - --quiet")
}

fn value_of(expression: &str) -> String {
    format!(r#"<xsl:value-of select="{expression}"/>"#)
}

#[track_caller]
fn assert_values(declarations: &str, xml: &str, cases: &[(String, &str)]) {
    let content: Vec<&str> = cases.iter().map(|(content, _)| content.as_str()).collect();
    let stdout = run_with(declarations, &content.join("|"), xml).exits(0).stdout;
    let expected: Vec<&str> = cases.iter().map(|&(_, value)| value).collect();
    assert_eq!(stdout, format!("<o>{}</o>\n", expected.join("|")));
}

#[test]
fn a_number_has_no_exponent_wherever_it_becomes_text() {
    let sum = "1234567891.12";
    let declarations = r#"<xsl:variable name="v" select="sum(//x)"/><xsl:key name="k" match="x" use=". * 10"/>
        <xsl:template match="x[string(. * 10) = '10000000002.5']" mode="m">matched</xsl:template>"#;
    let cases = [
        (value_of("sum(x)"), sum),
        (value_of("x[1] + x[2]"), sum),
        (value_of("$v"), sum),
        (r#"<xsl:copy-of select="$v"/>"#.to_owned(), sum),
        (
            r#"<xsl:variable name="t"><i a="{{{$v}}}{'}'}"/></xsl:variable>"#.to_owned()
                + &value_of("exsl:node-set($t)/i/@a"),
            "{1234567891.12}}",
        ),
        (value_of("string($v)"), sum),
        (value_of("concat('sum(', 0-sum (x), ', ', $v * 2, ')')"), "sum(-1234567891.12, 2469135782.24)"),
        (value_of("translate($v, '.', ',')"), "1234567891,12"),
        (value_of("substring($v, 2, 1 div 0)"), "234567891.12"),
        (value_of("substring-before($v, '.')"), "1234567891"),
        (value_of("string-length($v)"), "13"),
        (value_of("s:tokenize($v, '.')[2]"), "12"),
        (value_of("dyn:evaluate(@sum)"), sum),
        (value_of("dyn:evaluate(concat('string(', @sum, ')'))"), sum),
        (value_of("count(key('k', '10000000002.5') | key('k', 2345678908.7))"), "2"),
        (r#"<xsl:apply-templates select="x[1]" mode="m"/>"#.to_owned(), "matched"),
        (value_of("format-number($v, '#,##0.00')"), "1,234,567,891.12"),
        (value_of("0.000001 * 1.5"), "0.0000015"),
        (value_of("9007199254740991"), "9007199254740991"),
        (value_of("1000000000000 * 1000000000"), "1000000000000000000000"),
        (value_of("0.1 + 0.2"), "0.3"),
        (value_of("9.95 * 1"), "9.95"),
        (value_of("concat(-0, 1 div 0, 0 div 0, true())"), "0InfinityNaNtrue"),
        (value_of("document('')//xsl:variable/@select"), "sum(//x)"),
    ];
    assert_values(declarations, AMOUNTS, &cases);
}

#[test]
fn a_sum_is_exact() {
    let xml = format!(r#"<r total="1000.00">{}<y>1</y><y>one</y></r>"#, "<x> 0.10 </x>".repeat(10_000));
    let cases = [("sum(x)", "1000"), ("sum(x) = @total", "true"), ("sum(y)", "NaN"), ("sum(z)", "0")];
    assert_values("", &xml, &cases.map(|(expression, value)| (value_of(expression), value)));
}

#[test]
fn a_difference_of_decimals_is_exact_and_operators_keep_their_order() {
    let xml = "<r><a>100.10</a><b>100</b><a-b>7</a-b><div>4</div><or>2</or></r>";
    let cases = [
        ("a - b", "0.1"),
        ("-b+a", "0.1"),
        ("a - b - 0.1", "0"),
        ("a - b = 0.1 and 0.1 + 0.2 &lt;= 0.3", "true"),
        ("3 * 33.37 - b", "0.11"),
        ("concat(a - b, ' - ', 1000000.01 - 1000000)", "0.1 - 0.01"),
        ("10 - 2 - 3 + 2 * 3 - -1 - 7 mod 4", "9"),
        ("a-b - 1", "6"),
        ("div div div - or", "-1"),
        ("*[last() - 1] * 2 - count(child::*|@*)-(1 - 2)", "4"),
        ("1 - 1 != 2 - 2 or or - 2", "false"),
        ("(1 div 3 + 0) * 3", "1"),
        ("concat(z - 1, 1 div 0 - 0.5, true() + '1')", "NaNInfinity2"),
    ];
    assert_values("", xml, &cases.map(|(expression, value)| (value_of(expression), value)));
}

#[test]
fn a_number_that_has_lost_digits_is_a_finding() {
    for expression in ["number(.)", "format-number(., '0')", "12345678901234.56 + 0.01"] {
        let run = run_with("", &value_of(expression), "<r>12345678901234567891</r>").exits(1);
        assert!(
            run.stdout.starts_with("a.xml: error[xslt]: s.xsl:2 failed on this file: a number of about 1.235e1"),
            "{}",
            run.stdout
        );
        assert_eq!(run.stdout.lines().count(), 1);
    }
}

#[test]
fn what_libxslt_would_pass_over_is_a_mistake_with_its_line() {
    for (declarations, content, problem) in [
        ("", r#"<xsl:attribute name="a" select="x"/>"#, "XSLT 1.0 has no attribute select on xsl:attribute"),
        ("", r#"<xsl:value-of select="x" separator=","/>"#, "XSLT 1.0 has no attribute separator on xsl:value-of"),
        ("", r#"<xsl:if test="x" use-when="false()"/>"#, "XSLT 1.0 has no attribute use-when on xsl:if"),
        ("", r#"<a xsl:expand-text="yes">{x}</a>"#, "XSLT 1.0 has no attribute xsl:expand-text"),
        ("", r#"<xsl:value-of select="x">y</xsl:value-of>"#, "XSLT 1.0 has no content in xsl:value-of"),
        (r##"<xsl:template match="x" mode="#all"/>"##, "", "XSLT 1.0 has no mode=\"#all\""),
        (r#"<xsl:template match="x" priority="high"/>"#, "", "XSLT 1.0 has no priority=\"high\""),
        ("", r#"<xsl:for-each select="x"><xsl:sort order="desc"/></xsl:for-each>"#, "invalid value desc for order"),
        ("", r#"<xsl:number level="all"/>"#, "xsl:number : invalid value all for level"),
        ("", r#"<xsl:value-of select="key('codes', x)"/>"#, "no xsl:key has the name \"codes\""),
        ("", r#"<a xsl:use-attribute-sets="common"/>"#, "no xsl:attribute-set has the name \"common\""),
        (
            "",
            r#"<xsl:value-of select="concat(1 +, 2)"/>"#,
            "xsl:value-of : could not compile select expression 'concat(1 +, 2)'",
        ),
    ] {
        let stderr = run_with(declarations, content, AMOUNTS).exits(2).stderr;
        assert!(stderr.starts_with(&format!("error: s.xsl:2: {problem}")), "{stderr}");
    }
}

#[test]
fn an_error_after_which_libxslt_goes_on_is_a_finding() {
    for (expression, words) in [
        ("dyn:evaluate(@bad)", "Invalid expression"),
        ("dyn:evaluate('absent()')", "absent"),
        ("format-number(1, '0.0.0')", "error in format string '0.0.0'"),
    ] {
        let run = run_with("", &value_of(expression), AMOUNTS).exits(1);
        assert!(run.stdout.starts_with("a.xml: error[xslt]: s.xsl") && run.stdout.contains(words), "{}", run.stdout);
        assert_eq!(run.stdout.lines().count(), 1);
    }
}

#[test]
fn each_message_is_one_warning_whatever_it_says() {
    let messages = ["error", "XPath error : x", "two\nlines", " indented", "runtime error: file s.xsl line 1"];
    let body: String = messages.iter().map(|message| format!("<xsl:message>{message}</xsl:message>")).collect();
    let work = Work::new();
    work.write("s.xsl", sheet("1", &format!(r#"<xsl:template match="/"><o/>{body}</xsl:template>"#)));
    work.write("a.xml", r#"<a xml:id="twice"><b xml:id="twice"/></a>"#);
    let said = messages.map(|message| format!("warning s.xsl says: {}", message.trim().replace('\n', " ")));
    assert_eq!(work.run("check a.xml --xslt s.xsl --format json").exits(0).findings(&["severity", "message"]), said);
}

#[test]
fn the_elements_of_an_entity_keep_the_namespaces_around_each_reference() {
    let work = Work::new();
    let entities = r#"<!ENTITY b "<p:b p:a='&t;'><c/></p:b>"><!ENTITY t "&#38;#60;"><!ENTITY outer "&t;&b;">"#;
    let content = r#"<!--&b;--><![CDATA[&b;]]>&outer;<s xmlns:p="urn:q" xmlns="urn:d">&b;</s>"#;
    work.write("a.xml", format!(r#"<!DOCTYPE r [{entities}]><r xmlns:p="urn:p">{content}</r>"#));
    let names = r#"<xsl:template match="*[not(*)]"><xsl:value-of select="concat(namespace-uri(..), ' ', namespace-uri())"/>&end;</xsl:template>"#;
    let prolog = r#"<!DOCTYPE s [<!ENTITY end "<xsl:text>.</xsl:text>">]>"#;
    work.write("s.xsl", prolog.to_owned() + &sheet("1.0", &format!("{COPY}{names}")));
    assert_eq!(
        work.run("check a.xml --xslt s.xsl --valid - --quiet").exits(0).stdout.trim(),
        r#"<r xmlns:p="urn:p"><!--&b;-->&amp;b;&lt;<p:b p:a="&lt;">urn:p .</p:b><s xmlns:p="urn:q" xmlns="urn:d"><p:b p:a="&lt;">urn:q urn:d.</p:b></s></r>"#
    );
}
