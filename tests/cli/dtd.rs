//! The validity constraints of XML 1.0, and what tells them from its well-formedness constraints.

use crate::work::Work;

fn messages(work: &Work, arguments: &str) -> Vec<String> {
    work.run(&format!("check {arguments} --format json")).findings(&["rule", "message"])
}

/// `external` is the text of `e.dtd`.
fn with_files(document: &str, external: &str) -> Work {
    let work = Work::new();
    work.write("a.xml", document).write("e.dtd", external);
    work
}

#[track_caller]
fn assert_only_invalid(document: &str, external: &str, expected: &str) {
    let work = with_files(document, external);
    assert_eq!(messages(&work, "a.xml --dtd"), [format!("dtd {expected}")], "{document}");
    work.run("check a.xml --well-formed").exits(0);
}

#[test]
fn a_fault_in_the_declarations_makes_a_document_invalid_and_leaves_it_well_formed() {
    let notation = "<!NOTATION n SYSTEM 'n'>";
    for (declarations, expected) in [
        ("<!ELEMENT r EMPTY>", "the element r is declared a second time; remove one declaration"),
        ("<!ELEMENT m (#PCDATA|r|r)*>", "the declaration of m names r twice; remove one"),
        ("<!ATTLIST r a (x|x) #IMPLIED>", "this list of values has x twice; remove one"),
        ("<!ATTLIST r a (x|y) 'z'>", "the attribute a of r has the default \"z\"; allowed: x, y"),
        ("<!ATTLIST r a ID 'x'>", "the attribute a of r is an ID with a default; make it #REQUIRED or #IMPLIED"),
        (
            "<!ATTLIST r a ID #IMPLIED b ID #IMPLIED>",
            "the attribute b of r is an ID, and so is a; an element may have only one",
        ),
        ("<!ATTLIST r a NOTATION (x) #IMPLIED>", "the attribute a of r allows the notation x, which is not declared"),
        (
            "<!ATTLIST r a NOTATION (n) #IMPLIED b NOTATION (n) #IMPLIED>",
            "the attribute b of r is a NOTATION, and so is a; an element may have only one",
        ),
        (
            "<!ELEMENT e EMPTY><!ATTLIST e a NOTATION (n) #IMPLIED>",
            "the attribute a of e is a NOTATION, which an EMPTY element may not have",
        ),
        (notation, "the notation n is declared a second time; remove one declaration"),
        (r"<!ENTITY p SYSTEM 'c:\p.gif' NDATA x>", "the entity p has the notation x, which is not declared"),
        ("%none;", "the entity \"%none;\" is not defined before it is used"),
        (
            "<!ENTITY % p ''>%p;<!ATTLIST r a CDATA '&later;'><!ENTITY later 'x'>",
            "the entity \"&later;\" is not defined before it is used",
        ),
    ] {
        assert_only_invalid(&format!("<!DOCTYPE r [<!ELEMENT r ANY>{notation}{declarations}]><r/>"), "", expected);
    }
}

#[test]
fn markup_that_ends_in_another_parameter_entity_is_only_invalid() {
    let expected = "a declaration, a group or a conditional section starts and ends in different parameter entities; \
                    put both of its ends in one [in e.dtd:2]";
    for external in [
        "<!ENTITY % p '(#PCDATA'>\n<!ELEMENT r %p;)>",
        "<!ENTITY % p 'ANY>'>\n<!ELEMENT r %p;",
        "<!ENTITY % p 'INCLUDE['>\n<![ %p; <!ELEMENT r ANY> ]]>",
        "<!ENTITY % p 'a CDATA #IMPLIED>'>\n<!ATTLIST r %p; <!ELEMENT r ANY>",
    ] {
        assert_only_invalid("<!DOCTYPE r SYSTEM 'e.dtd'><r/>", external, expected);
    }
}

#[test]
fn a_standalone_document_may_not_depend_on_external_declarations() {
    let external = "<!ELEMENT r (e*)><!ELEMENT e EMPTY><!ATTLIST e d CDATA 'x' t NMTOKEN #IMPLIED>";
    let (outside, advice) = ("a declaration outside the document", "or remove standalone from the XML declaration");
    for (content, expected) in [
        ("<e/>", format!("d of e gets its value from {outside}; write the attribute, {advice}")),
        ("<e d='' t=' a'/>", format!("t of e loses spaces from {outside}; remove them, {advice}")),
        (" <e d=''/>", format!("r holds white space, which only {outside} tells from text; remove it, {advice}")),
    ] {
        let document = |prolog: &str| format!("<?xml version='1.0' {prolog}<r>{content}</r>");
        assert_only_invalid(&document("standalone='yes'?><!DOCTYPE r SYSTEM 'e.dtd'>"), external, &expected);
        let by_entity = format!("standalone='yes'?><!DOCTYPE r [<!ENTITY % p \"{external}\">%p;]>");
        assert_only_invalid(&document(&by_entity), "", &expected);
        for prolog in
            ["standalone='no'?><!DOCTYPE r SYSTEM 'e.dtd'>", &format!("standalone='yes'?><!DOCTYPE r [{external}]>")]
        {
            with_files(&document(prolog), external).run("check a.xml --dtd").exits(0);
        }
    }
}

#[test]
fn content_is_judged_as_it_is_written() {
    let doctype = "<!DOCTYPE r [<!ELEMENT r (e*)><!ELEMENT e EMPTY><!ENTITY none ''><!ENTITY space '&#32;'>\
                   <!ENTITY reference '&#38;#32;'>]>";
    let not_empty = "e must be empty, without even a comment, an instruction, an entity or CDATA";
    let escaped = "r may hold only elements; write the white space between them without CDATA or &#...;";
    for (content, expected) in [
        ("<e> </e>", "unexpected text \" \" in e, which must be empty"),
        ("<e><!----></e>", not_empty),
        ("<e><?p?></e>", not_empty),
        ("<e>&none;</e>", not_empty),
        ("<e><![CDATA[]]></e>", not_empty),
        ("<![CDATA[ ]]>", escaped),
        ("<e/>&#10;<e/>", escaped),
        ("&reference;", escaped),
        ("<![CDATA[x]]>", "unexpected text \"x\" in r, which holds only elements"),
    ] {
        assert_only_invalid(&format!("{doctype}<r>{content}</r>"), "", expected);
    }
    let valid = format!("{doctype}<r>&space;\n<e></e>&none; <!----><?p?>\r<e/>&none;\r\n</r>");
    with_files(&valid, "").run("check a.xml").exits(0);
}

#[test]
fn namespace_declarations_are_attributes_and_prefixes_are_part_of_names() {
    let doctype = "<!DOCTYPE p:r [<!ELEMENT p:r (p:r?)><!ATTLIST p:r xmlns:p CDATA #FIXED 'urn:p' a CDATA #IMPLIED>]>";
    let of_xml = "xmlns:xml = 'http://www.w3.org/XML/1998/namespace'";
    for (root, expected) in [
        ("<p:r xmlns:p='urn:q'/>", "xmlns:p is \"urn:q\"; expected \"urn:p\""),
        ("<p:r><r xmlns='urn:p'/></p:r>", "unexpected r in p:r; expected there: p:r"),
        (&format!("<p:r a='' {of_xml}/>"), "unexpected attribute xmlns:xml on p:r; did you mean \"xmlns:p\"?"),
    ] {
        assert_only_invalid(&format!("{doctype}{root}"), "", expected);
    }
    with_files(&format!("{doctype}<p:r a=\" {of_xml}\"><p:r/></p:r>"), "").run("check a.xml").exits(0);
}

#[test]
fn a_content_model_need_not_be_deterministic() {
    let doctype = "<!DOCTYPE r [<!ELEMENT r ((a,b)|(a,a+))><!ELEMENT a EMPTY><!ELEMENT b EMPTY>]>";
    for (content, code) in [("<a/><b/>", 0), ("<a/><a/><a/>", 0), ("<a/>", 1), ("<a/><a/><b/>", 1)] {
        with_files(&format!("{doctype}<r>{content}</r>"), "").run("check a.xml").exits(code);
    }
}

#[test]
fn a_content_model_past_the_limit_is_refused() {
    let document = format!("<!DOCTYPE r [<!ELEMENT r ({}r)*>]><r/>", "r|".repeat(100));
    assert_only_invalid(
        &document,
        "",
        "the declaration of r is past the limit of 2000 names, or 100 times the same name",
    );
}

#[test]
fn what_breaks_a_well_formedness_constraint_fails_without_validation() {
    let standalone = "<?xml version='1.0' standalone='yes'?>";
    for (document, external, expected) in [
        ("<!DOCTYPE r [<!NOTATION n >]><r/>", "", "a notation is declared as"),
        ("<!DOCTYPE r [<!NOTATION n SYSTEM>]><r/>", "", "a notation is declared as"),
        ("<!DOCTYPE r [<!ENTITY e SYSTEM 'x' NDATA >]><r/>", "", "NDATA needs the name of a notation"),
        ("<!DOCTYPEr><r/>", "", "a DOCTYPE is written as"),
        ("<!DOCTYPE r>[]><r/>", "", "text stands here"),
        ("<!DOCTYPE r [<!ELEMENT r (a,b|c)>]><r/>", "", "a group may not mix"),
        ("<!DOCTYPE r [<!ENTITY % p 'ANY'><!ELEMENT r %p;>]><r/>", "", "in the DOCTYPE itself, a parameter entity"),
        ("<!DOCTYPE r [<![INCLUDE[ ]]>]><r/>", "", "expected <!ELEMENT"),
        ("<!DOCTYPE r [<!ATTLIST r a CDATA '&e;'><!ENTITY e ''>]><r/>", "", "the entity \"&e;\" is not defined before"),
        ("<!DOCTYPE r []><r>&e;</r>", "", "the entity \"&e;\" is not defined;"),
        ("<!DOCTYPE r [<!ENTITY e SYSTEM 'e.dtd'>]><r a='&e;'/>", "", "the entity \"&e;\" is another file"),
        ("<!DOCTYPE r [<!ENTITY e SYSTEM 'e.dtd' NDATA n>]><r>&e;</r>", "", "the entity \"&e;\" is no XML"),
        ("<!DOCTYPE r [<!ENTITY e SYSTEM 'e.dtd'>]><r>&e;</r>", "&e;", "entities refer to themselves"),
        ("<!DOCTYPE r [<!ENTITY e SYSTEM 'e.dtd'>]><r>&e;</a></r>", "<a>", "the entity ends inside the element"),
        ("<!DOCTYPE r [<!ENTITY e SYSTEM 'e.dtd'>]><r><a>&e;</r>", "</a>", "this end tag has no start tag"),
        ("<!DOCTYPE r [<!ENTITY e SYSTEM 'e.dtd'>]><r>&e;--></r>", "<!--", "the entity ends inside a tag, a comment"),
        ("<!DOCTYPE r [<!ENTITY % p SYSTEM 'e.dtd'>%p;]><r/>", "%p;", "entities "),
        ("<!DOCTYPE r SYSTEM 'e.dtd'><r/>", "<!ENTITY % p '<!ELEMENT '>%p; r ANY>", "a declaration, a group or"),
        ("<!DOCTYPE r SYSTEM 'e.dtd'><r/>", "<?xml version='1.0'?>", "a DTD or an entity may start with one"),
        ("<!DOCTYPE r SYSTEM 'e.dtd'><r/>", "<?xml version='1.1' encoding='UTF-8'?>", "this file declares XML 1.1"),
        ("<!DOCTYPE r SYSTEM 'e.dtd'><r/>", "<!ELEMENT r ANY>\0", "the character U+0000"),
        ("<?xml version='1.0' encoding='UTF-8'standalone='no'?><r/>", "", "the XML declaration needs a space"),
        (&format!("{standalone}<!DOCTYPE r SYSTEM 'e.dtd'><r>&e;</r>"), "<!ENTITY e ''>", "the document is standalone"),
        (&format!("{standalone}<!DOCTYPE r SYSTEM 'e.dtd'><r>&e;</r>"), "", "the entity \"&e;\" is not defined;"),
        ("\u{FEFF}<?xml version='1.0' encoding='ISO-8859-1'?><r/>", "", "the file declares \"ISO-8859-1\", but starts"),
    ] {
        let found = messages(&with_files(document, external), "a.xml --well-formed");
        assert!(matches!(&found[..], [one] if one.starts_with(&format!("xml {expected}"))), "{document}: {found:?}");
    }
}

#[test]
fn a_byte_order_mark_of_utf16_must_agree_with_the_declaration() {
    for (label, code) in [("UTF-16", 0), ("utf-16be", 0), ("UTF-16LE", 1), ("UTF-8", 1)] {
        let xml = format!("\u{FEFF}<?xml version='1.0' encoding='{label}'?><r/>");
        let bytes: Vec<u8> = xml.encode_utf16().flat_map(u16::to_be_bytes).collect();
        Work::new().write("a.xml", bytes).run("check a.xml --well-formed").exits(code);
    }
}

#[test]
fn an_undeclared_entity_passes_only_where_none_of_the_content_is_used() {
    let work = with_files("<!DOCTYPE r SYSTEM 'e.dtd'><r><e>&none;</e><e/></r>", "<!ELEMENT r ANY><!ELEMENT e ANY>");
    work.run("check a.xml --well-formed").exits(0);
    for command in ["check a.xml", "check a.xml --dtd", "check a.xml --schema e.dtd", "extract a.xml --record /r/e"] {
        let run = work.run(command).exits(1);
        assert!((run.stdout + &run.stderr).contains("the entity \"&none;\" is not defined"), "{command}");
    }
}

#[test]
fn a_large_file_gets_the_findings_of_a_small_one_however_it_is_divided() {
    let dtd = "<!ELEMENT r (head,g*,foot)><!ELEMENT head EMPTY><!ELEMENT foot EMPTY><!ELEMENT g (e*)>\
               <!ELEMENT e (n,x?)><!ELEMENT n (#PCDATA)><!ELEMENT x EMPTY><!ATTLIST e id ID #REQUIRED to IDREF #IMPLIED>";
    let faults = [
        "<e id='a' to='last'><n/></e>",
        "<e id='a'><n/></e>",
        "<e id='b' to='nowhere'><n/></e>",
        "<e id='c'><n/><x><!----></x></e>",
        "<![CDATA[ ]]>",
        "<other/>",
        "words",
        "<e><n/></e>&#32;<e id='last'><n/></e>",
    ];
    let found = |doctype: &str, filling: usize, flags: &str| {
        let fill =
            |part| (0..filling).map(|number| format!("<e id='e{part}-{number}'><n>1</n></e>")).collect::<String>();
        let content: String = faults.iter().zip(0..).map(|(fault, part)| format!("\n{}{fault}", fill(part))).collect();
        let work = with_files(&format!("{doctype}<r><head/><g>{content}</g></r>"), dtd);
        let mut found = work.run(&format!("check a.xml --format json {flags}")).exits(1).findings(&["line", "message"]);
        found.sort();
        found
    };
    let small = found("", 1, "--schema e.dtd");
    let expected = [
        "1 g may hold only elements; write the white space between them without CDATA or &#...;",
        "1 r needs foot",
        "3 @id is \"a\", which must be unique and is already used on line 2",
        "4 @to is \"nowhere\", which matches no ID",
        "5 x must be empty, without even a comment, an instruction, an entity or CDATA",
        "7 unexpected other in g; expected there: e",
        "8 unexpected text \"words\" in g, which holds only elements",
        "9 e needs the attribute id",
    ];
    assert_eq!(small, expected);
    for flags in ["--jobs 1", "--jobs 3", "--jobs 3 --record /r/g/e"] {
        assert_eq!(found("", 6000, &format!("--schema e.dtd {flags}")), small, "{flags}");
        assert_eq!(found("<!DOCTYPE r SYSTEM 'e.dtd'>", 6000, flags), small, "{flags}");
    }
}

#[test]
fn documents_share_a_dtd_only_if_their_doctypes_lead_to_the_same_files() {
    let work = Work::new();
    for (folder, content) in [("one", "EMPTY"), ("two", "(#PCDATA)")] {
        work.write(&format!("{folder}/e.dtd"), format!("<!ELEMENT r {content}>"));
        work.write(&format!("{folder}/a.xml"), "<!DOCTYPE r SYSTEM 'e.dtd'><r>text</r>");
        work.write(&format!("{folder}/b.xml"), "<!DOCTYPE r SYSTEM '../one/e.dtd'><r>text</r>");
    }
    let run = work.run("check . --jobs 1 --format json").exits(1);
    assert_eq!(run.findings(&["file"]), ["one/a.xml", "one/b.xml", "two/b.xml"]);
}
