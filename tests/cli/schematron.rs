//! Schematron through the binary: routing, phases and SVRL.

mod compiled;
mod forms;
mod namespaces;

use crate::work::Work;

const RULES: &str = r#"<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2">
  <phase id="sales"><active pattern="sale"/></phase>
  <pattern id="sale">
    <rule context="Sale"><assert id="listed" test="Amount &lt;= /Sales/@limit * 1">Too much.</assert></rule>
  </pattern>
  <pattern id="shop">
    <rule context="Shop"><report id="closed" role="error" test="@name = 'b'">Shop &lt;<value-of select="@name"/>> is closed.</report></rule>
  </pattern>
</schema>"#;

const SALES: &str = r#"<Sales limit="10">
<Shop name="a"><Sale><Amount>1</Amount></Sale><Sale><Amount>11</Amount></Sale></Shop>
<Shop name="b"><Sale><Amount>2</Amount></Sale><Sale><Amount>3</Amount></Sale></Shop>
</Sales>"#;

const FLOW: &str = r#"sources: {sales: sales.csv}
template: |
  <Sales xmlns:g="urn:xmlgate" limit="10">
    <Shop g:each="$sales" g:group-by="shop" name="{shop}">
      <Sale g:each="$sales" g:record="true"><Amount>{amount}</Amount></Sale>
    </Shop>
  </Sales>
rules: r.sch
output: {valid: valid.xml, indent: false}
"#;

fn work() -> Work {
    let work = Work::new();
    work.write("r.sch", RULES).write("sales.xml", SALES).write("flow.yaml", FLOW);
    work.write("sales.csv", "shop,amount\na,1\na,11\nb,2\nb,3\n");
    work
}

#[test]
fn a_fault_rejects_its_record_or_its_group_in_a_check() {
    let work = work();
    let run = work.run("check sales.xml --rules r.sch --record //Sale --valid valid.xml --format json").exits(1);
    assert_eq!(run.findings(&["rule", "line", "column"]), ["listed 2 47", "closed 3 1"]);
    assert_eq!(run.counts(), [[4, 1, 3, 0]]);
    work.run("check valid.xml --rules r.sch").exits(0);
}

#[test]
fn a_fault_rejects_its_record_or_its_group_in_a_run() {
    let work = work();
    let run = work.run("run flow.yaml --format json").exits(1);
    assert_eq!(run.findings(&["rule", "line", "field"]), ["listed 3 amount", "closed 4 shop"]);
    assert_eq!(run.counts(), [[4, 1, 3, 0]]);
    assert!(work.read("valid.xml").contains(r#"<Shop name="a"><Sale><Amount>1</Amount></Sale></Shop></Sales>"#));
}

#[test]
fn an_assertion_that_breaks_when_rejects_are_taken_out_blocks_the_valid_file() {
    let work = work();
    let on_root = r#"<rule context="Sales"><assert id="note" flag="warning" test="Note"/>
        <assert id="four" test="count(//Sale) = 4"/></rule>"#;
    work.write("r.sch", RULES.replace(r#"<pattern id="sale">"#, &format!(r#"<pattern id="sale">{on_root}"#)));
    for command in ["check sales.xml --rules r.sch --record //Sale --valid valid.xml", "run flow.yaml"] {
        let run = work.run(&format!("{command} --phase sales --max-rejects 4 --format json")).exits(1);
        assert!(run.findings(&["rule"]).contains(&"four".to_owned()), "{}", run.stdout);
        assert!(!work.path("valid.xml").exists());
    }
}

#[test]
fn a_phase_is_a_flag_and_a_flow_key() {
    let work = work();
    work.write("flow.yaml", format!("{FLOW}phase: sales\n"));
    assert_eq!(work.run("run flow.yaml --format json").findings(&["rule"]), ["listed"]);
    assert_eq!(work.run("run flow.yaml --phase '#ALL' --format json").findings(&["rule"]), ["listed", "closed"]);
    assert!(work.run("run flow.yaml --phase sale").exits(2).stderr.contains("did you mean \"sales\"?"));
}

#[test]
fn an_svrl_report_has_each_finding_under_its_pattern_and_rule() {
    let work = work();
    work.run("check sales.xml --rules r.sch --report r.svrl").exits(1);
    let expected = r#"<?xml version="1.0" encoding="UTF-8"?>
<svrl:schematron-output xmlns:svrl="http://purl.oclc.org/dsdl/svrl" xmlns:g="urn:xmlgate">
  <svrl:active-pattern name="sale" documents="sales.xml"/>
  <svrl:fired-rule context="Sale"/>
  <svrl:failed-assert id="listed" flag="error" location="/Sales/Shop[1]/Sale[2]" test="Amount &lt;= /Sales/@limit * 1" g:line="2" g:column="47">
    <svrl:text>Too much.</svrl:text>
  </svrl:failed-assert>
  <svrl:active-pattern name="shop" documents="sales.xml"/>
  <svrl:fired-rule context="Shop"/>
  <svrl:successful-report id="closed" flag="error" role="error" location="/Sales/Shop[2]" test="@name = 'b'" g:line="3" g:column="1">
    <svrl:text>Shop &lt;b&gt; is closed.</svrl:text>
  </svrl:successful-report>
</svrl:schematron-output>
"#;
    assert_eq!(work.read("r.svrl"), expected);
}
