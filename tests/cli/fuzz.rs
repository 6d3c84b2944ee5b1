//! Feeds the library mutations of good expressions, templates and flows. Any outcome will do, but no panic or hang.
//!
//! `ROUNDS=200000 cargo test --test cli fuzz` goes on for longer. Each round's number is its seed.

use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use fastrand::Rng;
use regex::Regex;
use xmlgate::{Flow, Options};

use crate::work::Work;

const PATIENCE: Duration = Duration::from_secs(120);

const EXPRESSIONS: &[&str] = &[
    "round(sum(l/(@n * 1.5e0)) div 3, 2) mod -7 idiv 2 >= count(ancestor-or-self::*[last()]/@*)",
    "some $x in (1 to 5)[. != 2], $y in tokenize(d, '-|(\\d)+') satisfies $y castable as xs:integer?",
    "let $d := xs:date(d) return format-date($d + xs:dayTimeDuration('P1DT2H'), '[D01] [MNn,3-3] [Y]') || 'é'",
    "if (. instance of element(e)+) then substring(d, -1.5, 99999999999) else replace(d, '[a-z-[b]]{1,2}', '$1')",
    "for $l in (l | ../e except .)[1]/text() return format-number(number($l), '#,##0.00;(#)') (: note :)",
    "matches(string-join(codepoints-to-string((65, 769)), \"\"\"\"), '\\p{L}', 'ix') and //*:l[1] << /r/node()",
    "subsequence(distinct-values(//@n), 0, 2) = index-of(reverse(l), 1) treat as item()* or xs:gYear('2027') eq 1",
];

const TEMPLATES: &[&str] = &[
    "<?pi a?><r xmlns:g='urn:xmlgate' n='{count($rows)}'><e g:each='$rows' g:sort-by='n, d' id='{id}{{'>\
     <d g:empty='nil'>{d}</d><l g:each='$lines' g:if='position() &lt; 3' n='{n}'/></e></r>",
    "<r xmlns:g='urn:xmlgate' xmlns:p='urn:p' g:each='$rows' g:group-by='d'><!-- c --><e g:each='$rows' g:record='true'>\
     <d><![CDATA[{d}]]></d><l g:each=\"tokenize(d, '-')\" n='{.}'>{sum($lines/n)}}}</l></e></r>",
];

const FLOWS: &[&str] = &[
    "params: {batch: &b B1, other: *b}\nsources:\n  rows:\n    file: rows.csv\n    delimiter: ','\n    encoding: latin1\n    \
     columns:\n      n: {type: decimal, decimal: '.', thousands: \"'\"}\n      d: {type: date, format: '%Y-%m-%d'}\n      \
     t: {value: sum($lines/n)}\n  lines: {file: lines.csv, parent: rows, key: [id]}\ntemplate: template.xml\n\
     xsd: s.xsd\nrules: [rules.yaml]\nmax-rejects: 2%\noutput:\n  split: 1\n  indent: false\n  encoding: UTF-16\n",
    "---\nsources:\n  rows: rows.csv # note\n  lines: {file: lines.csv, lookup: rows, key: {id: n}}\nroot: !!str r\n\
     allow-empty: true\ntemplate: |\n  <r xmlns:g=\"urn:xmlgate\"><e g:each=\"$rows\"><d>{d}</d></e></r>\n",
    "checks:\n- input: [in.xml]\n  xsd: s.xsd\n  record: /r/e\n- {input: '*.xml', rules: rules.yaml, max-rejects: 1}\n",
];

const XSD: &str = "<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name='r'><complexType><sequence>\
    <element name='e' maxOccurs='9'><complexType><sequence><element name='d' type='date' nillable='true'/>\
    <element name='l' minOccurs='0' maxOccurs='unbounded'/></sequence><attribute name='id' type='int'/></complexType>\
    </element></sequence><attribute name='n'/></complexType></element></schema>";

const ODDITIES: [&str; 12] =
    ["0", "-1", "4294967296", "79228162514264337593543950335", "1e308", "é", "😀", "\0", "\n", "\t", "()", "''"];

/// Cuts the seeds into words and marks, and drops, repeats and swaps those.
fn mutated(seeds: &[Vec<&str>], random: &mut Rng) -> String {
    let mut tokens = seeds[random.usize(0..seeds.len())].clone();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(0..=tokens.len());
        let place = start..tokens.len().min(start + random.usize(0..3));
        let donor = &seeds[random.usize(0..seeds.len())];
        let from = random.usize(0..donor.len());
        let taken = &donor[from..donor.len().min(from + random.usize(1..8))];
        let new = match random.u32(0..10) {
            0 => Vec::new(),
            1 => taken.repeat(random.usize(2..200)),
            2..4 => vec![ODDITIES[random.usize(0..ODDITIES.len())]],
            4..7 => taken[..1].to_vec(),
            _ => taken.to_vec(),
        };
        tokens.splice(place, new);
    }
    tokens.concat()
}

/// `attempt` tells whether the library took the input.
fn fuzz(seeds: &'static [&str], attempt: fn(&Work, &str) -> bool) {
    let rounds = env::var("ROUNDS").map_or(500, |rounds| rounds.parse().unwrap());
    let (announce, announced) = mpsc::channel();
    let fuzzer = thread::spawn(move || {
        let work = Work::new();
        work.write("rows.csv", "id,n,d\n1,2,2027-01-31\n2,x,\n").write("lines.csv", "id,n\n1,3\n1,4\n2,5\n");
        work.write("in.xml", "<r><e id='1'><d>2027-01-31</d><l n='2'>3</l><l/></e><e/></r>").write("s.xsd", XSD);
        work.write("template.xml", TEMPLATES[0])
            .write("flow.yaml", FLOWS[0])
            .write("rules.yaml", "rules: [{assert: d}]");
        assert!(seeds.iter().any(|seed| attempt(&work, seed)), "no seed is taken as it is");
        let token = Regex::new(r"(?s)[\w-]+|.").unwrap();
        let seeds: Vec<Vec<&str>> =
            seeds.iter().map(|seed| token.find_iter(seed).map(|found| found.as_str()).collect()).collect();
        let inputs = (0..rounds).map(|round| mutated(&seeds, &mut Rng::with_seed(round)));
        inputs.filter(|input| announce.send(input.clone()).is_ok() && attempt(&work, input)).count()
    });
    let mut last = String::new();
    loop {
        match announced.recv_timeout(PATIENCE) {
            Ok(input) => last = input,
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("this input hangs: {last:?}"),
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
    }
    let taken = fuzzer.join().unwrap_or_else(|_| panic!("this input panics: {last:?}"));
    println!("{taken} of {rounds} inputs were taken");
    assert!(taken > 0);
}

/// The seeds name no outputs, so that no mutation can put one outside the work folder.
fn runs(work: &Work, flow: &Flow, mut options: Options) -> bool {
    options.valid = flow.generates().then(|| work.path("{$part}.out.xml").display().to_string());
    flow.run(&options).is_ok()
}

#[test]
fn expressions() {
    fuzz(EXPRESSIONS, |work, expression| {
        work.write("rules.yaml", format!("record: /r/e\nrules:\n- assert: {}", serde_json::Value::from(expression)));
        let mut options = Options::default();
        options.rules = vec![work.path("rules.yaml")];
        options.xsd.extend((expression.len() % 2 == 0).then(|| work.path("s.xsd")));
        runs(work, &Flow::check([work.path("in.xml")]), options)
    });
}

#[test]
fn templates() {
    fuzz(TEMPLATES, |work, template| {
        work.write("template.xml", template);
        let flow = if template.len() % 2 == 0 { FLOWS[0].to_owned() } else { FLOWS[0].replace("xsd: s.xsd\n", "") };
        runs(work, &Flow::load(work.write("flow.yaml", flow).path("flow.yaml")).unwrap(), Options::default())
    });
}

#[test]
fn flows() {
    fuzz(FLOWS, |work, text| {
        // A lone `-` would wait for standard input, and a changed `input` could name any folder.
        let is_contained = |flow: &Flow| {
            flow.generates() && !text.split(|c: char| " \n\t'\",[]{}".contains(c)).any(|word| word == "-")
        };
        let flow = Flow::load(work.write("flow.yaml", text).path("flow.yaml"));
        flow.is_ok_and(|flow| !is_contained(&flow) || runs(work, &flow, Options::default()))
    });
}
