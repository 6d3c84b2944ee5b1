//! `run` and `check` decide alike, and how much of a document the rules look at changes nothing.

use std::fmt::Write;

use fastrand::Rng;

use super::{for_each_seed, one_in, pick, values};
use crate::work::Work;

/// Each holds of any document here. They read a record, its ancestors, the envelope, totals, and all records.
const PASSING_RULES: [&str; 5] = [
    "{id: passes, field: '@id', required: true}",
    "{id: passes, assert: 'exists(../../@n)'}",
    "{id: passes, assert: 'exists(/Batch/Head)'}",
    "{id: passes, context: /Batch, assert: 'count(Group/Order) >= 0'}",
    "{id: passes, assert: 'exists(../Order[last()])'}",
];

struct Order {
    id: String,
    quantity: &'static str,
    /// The id of another order, or nothing.
    after: String,
}

struct Group {
    code: &'static str,
    count: usize,
    orders: Vec<Order>,
}

/// Orders in groups, with the totals that their sender states. A few values and totals are wrong.
struct Batch {
    count: usize,
    sum: i64,
    groups: Vec<Group>,
}

impl Batch {
    fn random(random: &mut Rng) -> Self {
        let (mut groups, mut number) = (Vec::new(), 0);
        for _ in 0..random.usize(2..=3) {
            let mut orders = Vec::new();
            for _ in 0..random.usize(1..=3) {
                number += 1;
                let id = format!("O{}", if one_in(random, 12) { 1 } else { number });
                let after = if one_in(random, 6) { format!("O{}", random.u32(1..8)) } else { String::new() };
                let quantity = pick(random, &["1", "1", "1", "2", "2", "3", "3", "5", "7", "9", "-1", "-1", "x"]);
                orders.push(Order { id, quantity, after });
            }
            let count = orders.len() - usize::from(one_in(random, 6));
            groups.push(Group { code: if one_in(random, 8) { "bad" } else { "ok" }, count, orders });
        }
        // A sender who has left out the faulty orders states totals that only the valid output would have.
        let is_hopeful = one_in(random, 5);
        let orders = groups.iter().flat_map(|group| &group.orders);
        let counted = orders.filter(|order| !is_hopeful || !["-1", "x"].contains(&order.quantity));
        let sum = counted.clone().filter_map(|order| order.quantity.parse::<i64>().ok()).sum();
        Self { count: counted.count(), sum, groups }
    }

    /// As a document, and as tables with a flow that gives the same document.
    fn write(&self, work: &Work) {
        let mut xml = format!("<Batch n='{}' sum='{}'><Head/>", self.count, self.sum);
        let (mut groups, mut orders) = ("gid,code,n\n".to_owned(), "gid,no,id,qty,after\n".to_owned());
        for (gid, Group { code, count, orders: own }) in self.groups.iter().enumerate() {
            _ = write!(xml, "\n<Group code='{code}' n='{count}'>");
            _ = writeln!(groups, "G{gid},{code},{count}");
            for (index, Order { id, quantity, after }) in own.iter().enumerate() {
                _ = write!(xml, "\n<Order no='N{gid}{index}' id='{id}' qty='{quantity}' after='{after}'/>");
                _ = writeln!(orders, "G{gid},N{gid}{index},{id},{quantity},{after}");
            }
            xml += "</Group>";
        }
        work.write("in.xml", xml + "</Batch>").write("groups.csv", groups).write("orders.csv", orders);
    }

    /// `attributes` go on the root, and `content` into each order.
    fn flow(&self, attributes: &str, content: &str, more_sources: &str) -> String {
        format!(
            r#"sources:
  groups: groups.csv
  orders: {{file: orders.csv, parent: groups, key: gid}}
{more_sources}
template: |
  <Batch xmlns:g="urn:xmlgate" n="{}" sum="{}" {attributes}><Head/>
    <Group g:each="$groups" code="{{code}}" n="{{n}}">
      <Order g:each="$orders" no="{{no}}" id="{{id}}" qty="{{qty}}" after="{{after}}">{content}</Order>
    </Group>
  </Batch>
"#,
            self.count, self.sum
        )
    }
}

fn random_rules(random: &mut Rng) -> String {
    let mut rules = "record: /Batch/Group/Order\nrules:\n- {id: qty, field: '@qty', range: {min: 0}}\n".to_owned();
    for rule in [
        "{id: id, field: '@id', unique: true}",
        "{id: after, field: '@after', refers-to: Order/@id}",
        "{id: code, context: Group, field: '@code', one-of: [ok]}",
    ] {
        if random.bool() {
            _ = writeln!(rules, "- {rule}");
        }
    }
    for total in [
        "id: n, context: /Batch, field: '@n', equals: count(Group/Order)",
        "id: sum, context: /Batch, field: '@sum', equals: sum(Group/Order/@qty)",
        "id: group, context: Group, field: '@n', equals: count(Order)",
    ] {
        if random.bool() {
            let more = pick(random, &["", ", restate: true", ", restate: true", ", severity: warning"]);
            _ = writeln!(rules, "- {{{total}{more}}}");
        }
    }
    rules
}

#[test]
fn run_and_check_of_one_document_give_the_same_exit_code_and_records() {
    let case = |random: &mut Rng, work: &Work| {
        let batch = Batch::random(random);
        batch.write(work);
        work.write("flow.yaml", batch.flow("", "", "")).write("rules.yaml", random_rules(random));
        let options = format!("--rules rules.yaml --max-rejects {} --format json", pick(random, &[0, 2, 9, 9]));
        let [generated, checked] = [("run flow.yaml", "run.xml"), ("check in.xml", "check.xml")].map(|(job, valid)| {
            let run = work.run(&format!("{job} {options} --valid {valid}"));
            assert!(run.code < 2, "{}", run.stderr);
            if !work.path(valid).exists() {
                return (run.code, Vec::new());
            }
            work.run(&format!("check {valid} --rules rules.yaml")).exits(0);
            (run.code, values(&work.read(valid), "no"))
        });
        assert_eq!(generated, checked);
        let all: usize = batch.groups.iter().map(|group| group.orders.len()).sum();
        match generated {
            (0, accepted) if accepted.len() == all => "alike and all valid",
            (0, _) => "passed with rejects",
            (_, accepted) if accepted.is_empty() => "failed with no file",
            _ => "failed with a file",
        }
    };
    let kinds = ["alike and all valid", "passed with rejects", "failed with no file", "failed with a file"];
    for_each_seed(0..80, case, &kinds);
}

#[test]
fn a_rule_that_passes_changes_no_output() {
    let case = |random: &mut Rng, work: &Work| {
        let batch = Batch::random(random);
        batch.write(work);
        let numbers = values(&work.read("in.xml"), "no");
        let lines: String = (0..).zip(&numbers).map(|(index, no)| format!("{no},{}\n", 1 << index)).collect();
        work.write("lines.csv", format!("no,amount\n{lines}"));
        // Which lines are written depends on the position of their order, and so on the rejects.
        let condition = pick(random, &["position() = 1", "position() > 1", "position() = last()", "true()"]);
        let (source, each) = pick(
            random,
            &[
                ("  lines: {file: lines.csv, parent: orders, key: no}", "$lines"),
                ("  lines: lines.csv", "$lines[no = $orders/no]"),
            ],
        );
        let content = format!(r#"<Detail g:if="{condition}"><Line g:each="{each}" amount="{{amount}}"/></Detail>"#);
        work.write(
            "flow.yaml",
            batch.flow(r#"lines="{count($lines)}" total="{sum($lines/amount)}""#, &content, source),
        );
        let (rules, passing) = (random_rules(random), pick(random, &PASSING_RULES));
        let job = pick(random, &["run flow.yaml", "run flow.yaml", "check in.xml"]);
        let [without, with] = [rules.clone(), format!("{rules}- {passing}\n")].map(|rules| {
            work.write("rules.yaml", rules).shell("rm -f out.xml");
            let run = work.run(&format!("{job} --rules rules.yaml --max-rejects 9 --valid out.xml --format json"));
            assert!(run.code < 2, "{}", run.stderr);
            let valid = work.path("out.xml").exists().then(|| work.read("out.xml"));
            (run.code, run.counts(), valid, run.findings(&["file", "line", "rule"]))
        });
        assert_eq!(without, with, "with {passing}");
        let (_, counts, Some(valid), _) = with else { return "unchanged with no file" };
        if job.starts_with("check") {
            return "checked";
        }
        let amounts: Vec<u64> = values(&valid, "amount").iter().map(|amount| amount.parse().unwrap()).collect();
        assert_eq!(values(&valid, "lines"), [amounts.len().to_string()]);
        assert_eq!(values(&valid, "total"), [amounts.iter().sum::<u64>().to_string()]);
        assert_eq!(counts[2][1], amounts.len() as u64, "the valid lines are not those that were written");
        "generated"
    };
    for_each_seed(0..80, case, &["unchanged with no file", "checked", "generated"]);
}
