//! Paths over whole documents.

use super::*;

const XML: &str = "<r xmlns:p='urn:p' xml:lang='en-GB'><a n='1'><b>1</b><b>2</b></a><!--c--><a n='2'><b>3</b>\
    <a n='3' xml:id='k'><b>4</b></a></a><?go now?><p:z/></r>";

fn on_tree(text: &str) -> Result<String, String> {
    on_root(XML, text, Dialect::Standard)
}

#[test]
fn every_axis_gives_its_nodes_in_document_order() {
    check(
        on_tree,
        &[
            ("//b", "1 2 3 4"),
            ("//b[1]", "1 3 4"),
            ("(//b)[last()]", "4"),
            ("//a//b", "1 2 3 4"),
            ("//b/../@n", "1 2 3"),
            ("//b[. = 4]/ancestor::a/@n", "2 3"),
            ("//b[. = 4]/ancestor::a[1]/@n", "3"),
            ("//b[. = 3]/preceding::b[1]", "2"),
            ("//b[. = 4]/preceding::*/name()", "a b b b"),
            ("//b[. = 2]/following::b", "3 4"),
            ("a[1]/@n/following::b[1]", "1"),
            ("*:z/preceding-sibling::node()[3]", "c"),
            ("a[1]/following-sibling::*/name()", "a p:z"),
            ("count(node())", "5"),
            ("count(a[1]/preceding-sibling::node())", "0"),
            ("count(@*/following-sibling::node())", "0"),
            ("count(//@*)", "5"),
            ("processing-instruction(go)", "now"),
            ("count(descendant-or-self::*)", "9"),
            ("a[2]/b | a[1]/b", "1 2 3"),
            ("//b except a/b", "4"),
            ("//b intersect a[2]//*", "3 4"),
            ("a[1] << a[2]", "true"),
            ("a/(b, 1)", "error: both"),
            ("reverse(a)/b", "1 2 3"),
            ("a/position()", "1 2"),
            ("//a[b[2]]/@n", "1"),
            ("//b[position() = last()]", "2 3 4"),
        ],
    );
}

#[test]
fn functions_on_nodes() {
    check(
        on_tree,
        &[
            ("*[3]/(name(), local-name(), namespace-uri())", "p:z z urn:p"),
            ("a[1]/lang('EN')", "true"),
            ("id('x k')/@n", "3"),
            ("in-scope-prefixes(.)", "p xml"),
            ("namespace-uri-from-QName(resolve-QName('p:a', .))", "urn:p"),
            ("deep-equal(a[1], a[1]), deep-equal(a[1], a[2])", "true false"),
            ("root() is ..", "true"),
            ("(/) instance of document-node(element(r)), @* instance of attribute(*, xs:untypedAtomic)", "true true"),
        ],
    );
}

/// Too large to finish if a document-wide part were worked out for each order.
#[test]
fn what_many_nodes_share_is_worked_out_once() {
    const ORDERS: usize = 30_000;
    let orders: String = (0..ORDERS).map(|n| format!("<o id='{n}' next='{}'><l>2</l></o>", n + 1)).collect();
    let tree = Tree::parse(&format!("<r><rates><rate of='2'>7</rate></rates>{orders}</r>"));
    let env = Env::new(&tree, now());
    let passing = |text: &str| {
        let rule = compiled(text);
        let orders = tree.child_elements(tree.root_element().unwrap()).skip(1);
        orders.filter(|&order| rule.test(&env, &Focus::node(order)).unwrap()).count()
    };
    assert_eq!(passing("@next = /r/o/@id"), ORDERS - 1);
    assert_eq!(passing("@id + 2 = ../o/@id"), ORDERS - 2);
    assert_eq!(passing("l * count(../o) = sum(//l)"), ORDERS);
    assert_eq!(passing("l[. = avg(ancestor::r/o/l)]"), ORDERS);
    assert_eq!(passing("let $l := l return /r/rates/rate[@of = $l] = 7 and //rate[@of = $l] = 7"), ORDERS);
    assert_eq!(passing("preceding-sibling::o[1]/@next = @id"), ORDERS - 1);
}

#[test]
fn a_shared_value_belongs_to_its_anchor() {
    let group = |size| format!("<g>{}</g>", "<o>1</o>".repeat(size));
    let xml = format!("<r>{}{}</r>", group(70), group(80));
    check(
        |text| on_root(&xml, text, Dialect::Gate),
        &[
            ("distinct-values(//o/count(../o))", "70 80"),
            ("distinct-values(//o/sum(ancestor::g/o))", "70 80"),
            ("distinct-values(//o/(count(../o) + count(//o)))", "220 230"),
            ("for $n in (1, 2) return count(//o[. = $n])", "150 0"),
            ("for $n in (1, 71) return count(//o[$n])", "2 1"),
        ],
    );
}

#[test]
fn a_long_list_compares_as_a_short_one_does() {
    check(
        |text| on_root("<r><c>07</c><t>x</t></r>", text, Dialect::Gate),
        &[
            ("c = (1, 2, 3, 4, 5, 6, 7, 8, 9)", "true"),
            ("c = tokenize('1 2 3 4 5 6 7 8 9')", "false"),
            ("tokenize('a b c d e f g h x') = t", "true"),
            ("t = (1, 2, 3, 4, 5, 6, 7, 8, 9)", "error: is not a number"),
            ("7 = tokenize('1 2 3 4 5 6 7 8 9')", "error: cannot compare"),
            ("(1 to 50) = (50 to 99)", "true"),
        ],
    );
}

#[test]
fn the_paths_of_an_expression_can_be_seen() {
    fn show(paths: &[LocationPath]) -> String {
        let step = |step: &PathStep| match step.test.local.map_or("*", |local| local.as_str()) {
            name if step.nested.is_empty() => name.to_owned(),
            name => format!("{name}[{}]", show(&step.nested)),
        };
        let path = |path: &LocationPath| {
            format!("{:?}:{}", path.start, path.steps.iter().map(step).collect::<Vec<_>>().join("/"))
        };
        paths.iter().map(path).collect::<Vec<_>>().join(" ")
    }
    check(
        |text| Ok(show(&compiled(text).paths())),
        &[
            ("T = sum(L/(Q * P))", "Context:T Context:L[Context:Q Context:P]"),
            ("count(/a/b[c]/@d)", "Root:a/b[Context:c]/d"),
            ("for $x in a return $x/b[/c]", "Context:a Unknown:b[Root:c]"),
            ("(a | b)/c", "Context:a Context:b Unknown:c"),
        ],
    );
    let steps =
        |text| compiled(text).plain_steps().map(|steps| steps.iter().map(|step| step.text().to_owned()).collect());
    assert_eq!(steps("./Line[Sku]/@no"), Some(vec!["Line[Sku]".to_owned(), "@no".to_owned()]));
    assert_eq!(steps("a//b"), Some(vec!["a".to_owned(), "b".to_owned()]));
    assert_eq!([steps("a//@b"), steps("a/string()"), steps(".")], [None, None, None]);
}
