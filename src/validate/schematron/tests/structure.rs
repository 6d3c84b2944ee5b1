//! Patterns, rules, variables, phases, includes and what is abstract.

use super::*;

fn says(id: &str) -> String {
    format!("<report id='{id}' test='true()'>x</report>")
}

fn ids(fired: Vec<String>) -> String {
    fired.iter().map(|line| line.trim_end_matches(": x")).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_first_match_in_a_pattern_wins() {
    let rules = [("b[@n]", "one"), ("b", "two"), ("*", "three"), ("@n", "four"), ("@*", "five")];
    let rules: String =
        rules.iter().map(|(context, id)| format!("<rule context='{context}'>{}</rule>", says(id))).collect();
    let fired =
        fired(&format!("<pattern>{rules}</pattern>{}", rule("b[2]", &says("six"))), "<a><b n='1' m='2'/><b/></a>");
    assert_eq!(ids(fired), "three /a, one /a/b[1], four /a/b[1]/@n, five /a/b[1]/@m, two /a/b[2], six /a/b[2]");
}

#[test]
fn a_context_is_any_pattern() {
    let matched = |context: &str| {
        let content = format!("<let name='on' value='a/@on = 1'/>{}", rule(context, &says("r")));
        ids(fired(&content, "<a on='1'><b>t</b><c><b k='1'/><b k='2'/></c><!--n--></a>")).replace("r /", "/")
    };
    assert_eq!(matched("/"), "/");
    assert_eq!(matched("(/a | /z)[$on]/b"), "/a/b");
    assert_eq!(matched("c/b[$on]"), "/a/c/b[1], /a/c/b[2]");
    assert_eq!(matched("b[@k = current()/@k][1]"), "/a/c/b[1], /a/c/b[2]");
    assert_eq!(matched("a//(b | c)[not(@k)]"), "/a/b, /a/c");
    assert_eq!(matched("text() | comment()").split(", ").count(), 2);
}

#[test]
fn variables_have_their_scopes_and_are_worked_out_only_when_read() {
    let content = "<let name='early' value='$late + 1'/><let name='late' value='count(a/b)'/><let name='v' value='0'/>
        <pattern><let name='shared' value='a/@n'/></pattern>
        <pattern><let name='v' value='10'/><rule context='b'>
          <let name='bad' value='xs:date(.)'/><let name='v' value='$v + .'/>
          <report id='p' test='true()'><value-of select='$early, $shared, $v, position(), last()'/></report>
        </rule></pattern>
        <pattern><rule context='a'><report id='q' test='true()'><value-of select='$v'/></report></rule></pattern>";
    assert_eq!(
        fired(content, "<a n='x'> <b>1</b> <b>2</b></a>"),
        ["q /a: 0", "p /a/b[1]: 3 x 11 1 2", "p /a/b[2]: 3 x 12 2 2"]
    );
}

#[test]
fn what_depends_on_the_current_node_is_not_shared_in_a_large_document() {
    let xml = format!("<a>{}<b n='7'/></a>", (0..300).map(|n| format!("<b n='{n}'/>")).collect::<String>());
    let checks = "<let name='n' value='@n'/><assert id='c' test='count(//b[@n = current()/@n]) = 1'>x</assert>
        <assert id='v' test='count(/a/b[@n = $n]) = 1'>x</assert><assert id='p' test='not(preceding::b/@n = $n)'>x</assert>";
    assert_eq!(ids(fired(&rule("b", checks), &xml)), "c /a/b[8], v /a/b[8], c /a/b[301], v /a/b[301], p /a/b[301]");
}

#[test]
fn steps_by_the_index_give_what_a_walk_gives() {
    let xml = format!("<a><b><c/><b><c/></b></b>{}<c><b/></c></a>", "<d><e/></d>".repeat(150));
    let counts = "count(b), count(c), count(.//b), count(b//c), count(b/b/c/following::c), count(c/b/preceding::c), \
                  count(c/b/preceding::b[1]/*), count(//(b | c)), count(d/e), count(z/b), count(d/c), count(/self::document-node(element(a))/a)";
    assert_eq!(value("", counts, &xml), "1 1 3 2 1 2 1 6 150 0 0 1");
}

#[test]
fn a_phase_picks_patterns() {
    let pattern = |id: &str| format!("<pattern id='{id}'><rule context='a'>{}</rule></pattern>", says(id));
    let phases = "<phase id='first'><active pattern='p'/></phase><phase id='second'><active pattern='q'/></phase>";
    let text = schema_with("defaultPhase='first'", &format!("{phases}{}{}", pattern("p"), pattern("q")));
    let run = |phase| load(&[("r.sch", &text)], phase).map(|rules| ids(fired_by(&rules, "<a/>")));
    assert_eq!(run(None).unwrap(), "p /a");
    assert_eq!(run(Some("second")).unwrap(), "q /a");
    assert_eq!(run(Some("#ALL")).unwrap(), "p /a, q /a");
    assert!(run(Some("secnd")).unwrap_err().ends_with("the phase \"secnd\"; did you mean \"second\"?"));
}

#[test]
fn abstract_patterns_and_rules_are_filled_in() {
    let content = "<pattern abstract='true' id='t'>
          <rule abstract='true' id='base'><assert test='$item_name'>A $item needs a $item_name.</assert></rule>
          <rule context='$item'><extends rule='base'/></rule></pattern>
        <pattern is-a='t' id='one'><param name='item ' value='b'/><param name='item_name' value='@n'/></pattern>
        <pattern is-a='t' id='two'><param name='item' value='c'/><param name='item_name' value='m'/></pattern>";
    assert_eq!(
        fired(content, "<a><b/><c/><b n=''/></a>"),
        ["one /a/b[1]: A b needs a @n.", "two /a/c: A c needs a m."]
    );
}

#[test]
fn an_include_is_relative_to_its_own_file() {
    let part = |name: &str, content: &str| format!("<{name} xmlns='{SCHEMATRON_NAMESPACE}'>{content}</{name}>");
    let library = part("rules", &format!("<rule id='x' context='a'>{}<extends href='more.sch'/></rule>", says("one")));
    let files = [
        ("r.sch", &*schema("<include href='parts/p.sch'/>")),
        ("parts/p.sch", &part("pattern", "<include href='lib.sch#x'/>")),
        ("parts/lib.sch", &library),
        ("parts/more.sch", &part("rule", &says("two"))),
    ];
    let rules = load(&files, None).unwrap();
    assert_eq!(ids(fired_by(&rules, "<a/>")), "one /a, two /a");
    assert_eq!(rules.files_read().len(), 4);
}

#[test]
fn the_short_way_through_a_text_test_gives_what_the_long_way_gives() {
    let xml = "<a k=' v '><one><id> v\nat </id></one><two><id>VAT</id></two><two><id>x</id><id>VAT</id></two></a>";
    let texts = [
        "one/id",
        "two/id",
        "none",
        "@k",
        "normalize-space(@k)",
        "normalize-space(none)",
        "normalize-space()",
        "name()",
        "one/local-name(id)",
        "upper-case(name(one))",
        "name(upper-case(one))",
        "none/upper-case(id)",
        "one/normalize-space(upper-case(id))",
        "two/upper-case(id)",
        "xs:string(none)",
        "upper-case(one)/id",
    ];
    for text in texts {
        for test in ["# = $", "# != $", "starts-with(#, $)", "ends-with(#, $)"].map(|test| test.replace('#', text)) {
            let with = |literal: fn(&str) -> String| {
                ["", "v", "a", "id", "ONE", "VAT", "V AT"].map(|code| test.replace('$', &literal(code))).join(", ")
            };
            let (short, long) = (with(|code| format!("'{code}'")), with(|code| format!("'{code}'[1]")));
            assert_eq!(value("", &short, xml), value("", &long, xml), "{test}");
        }
    }
}

#[test]
fn an_assertion_is_passed_over_only_where_it_cannot_fire() {
    let tests = [
        "not(b/c)",
        "not(b/z)",
        "count(b) &lt;= 1",
        "count(z) &lt;= -1",
        "not(b) or z",
        "not(z) and z",
        "not(b/not(z))",
    ];
    let checks: String =
        (1..).zip(tests).map(|(id, test)| format!("<assert id='{id}' test='{test}'>x</assert>")).collect();
    let fired = fired(&rule("a", &(checks + "<report id='r' test='not(z)'>x</report>")), "<a><b><c/></b></a>");
    assert_eq!(ids(fired), "1 /a, 4 /a, 5 /a, 6 /a, 7 /a, r /a");
}

#[test]
fn a_variable_of_a_rule_is_shared_only_if_it_ignores_the_context() {
    let content = "<let name='all' value='count(//b)'/><let name='own' value='//b[. = current()]/@n'/>
        <let name='up' value='../@n'/><let name='both' value='$all + $own'/>
        <report id='r' test='true()'><value-of select='$all, $both, $up'/></report>";
    let xml = "<a n='p'><b n='1'>x</b><c n='q'><b n='2'>y</b></c></a>";
    assert_eq!(fired(&rule("b", content), xml), ["r /a/b: 2 3 p", "r /a/c/b: 2 4 q"]);
}
