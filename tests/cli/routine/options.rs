//! An option that is given twice, or that cannot take effect, is never passed over.

use super::payments;

#[test]
fn an_option_that_would_be_passed_over_is_refused() {
    let work = payments("valid: v.xml");
    let flow = work.read("f.yaml");
    work.write("params.yaml", format!("params: {{a: 1}}\n{flow}"))
        .write("stream.yaml", format!("stream: true\n{flow}"));
    work.write("marked.yaml", flow.replace("g:each", "g:record=\"true\" g:each")).write("a.xml", "<r/>");
    work.write("once.yaml", flow.replace("v.xml", "v.xml, once: {key: position(), journal: j.db}"));
    work.write("load.yaml", "{input: a.xml, output: {valid: v.xml, once: {key: '@id', journal: j.db}}}");
    let before = work.files();
    let no_effect = |option: &str, why: &str| format!("{option} cannot take effect, since {why}; leave it out");
    let refusals = [
        ("run params.yaml --set a=1 --set a=2", "--set names \"a\" twice; keep one".to_owned()),
        ("check a.xml --record /r --namespace n=a --namespace n=b", "--namespace names \"n\" twice; keep one".to_owned()),
        ("check a.xml --set a=1 --rules r.yaml", no_effect("--set a", "no rule, stylesheet, field or output name reads $a")),
        ("check a.xml --namespace n=a", no_effect("--namespace", "it binds prefixes for a record and fields, and there are none")),
        ("run f.yaml --valid - --out-dir retry", no_effect("--out-dir", "no output has a relative name")),
        ("run stream.yaml --valid v.xml", no_effect("--valid", "a stream answers on standard output")),
        ("run f.yaml --stream --source p=p.csv", no_effect("--source p", "a stream reads its rows from standard input")),
        ("run f.yaml --pick-run 2027", "--pick-run is for a reject table, but no source has rows with a _run".to_owned()),
        (
            "check a.xml --skipped s.csv",
            "a check skips rows only on their way into a table, by when or once; leave out skipped, or name it beside \
             the table's valid output"
                .to_owned(),
        ),
        (
            "run marked.yaml --record /Ps",
            "marked.yaml:2: --record /Ps cannot take effect, since the record here is P; name a loop or an element \
             around the loops, and take out any g:record that says otherwise"
                .to_owned(),
        ),
        (
            "run once.yaml",
            "once.yaml:4: in the key of once, position(): a record must have the same key in every run, so it cannot \
             come from a position, the time, $run or $part; name a column"
                .to_owned(),
        ),
        (
            "run once.yaml --stream",
            "once.yaml:4: once is for runs on files and tables; messages are answered one by one, with no journal".to_owned(),
        ),
        (
            "run load.yaml",
            "load.yaml:1: in a check, once keeps records from being loaded twice, so each valid output must be a table \
             of their fields, such as {db: URL, table: NAME}"
                .to_owned(),
        ),
    ];
    for (arguments, message) in refusals {
        assert_eq!(work.run(arguments).exits(2).stderr, format!("error: {message}\n"), "{arguments}");
    }
    assert_eq!(work.files(), before);
}

#[test]
fn a_key_that_has_no_effect_gets_a_note() {
    let work = payments("valid: v.xml, pass-through: [id]");
    work.write("f.yaml", work.read("f.yaml").replace("p.csv", "{file: p.csv, sheet: March}"));
    let remarks = [
        "f.yaml: pass-through has no effect, since the valid output is no table",
        "f.yaml: sheet has no effect, since its source is no workbook",
    ];
    assert_eq!(work.run("run f.yaml --format json").exits(1).json()["remarks"], serde_json::json!(remarks));
}
