//! With an XSD, the tables that a load makes have types, and no value is changed by its column.

use super::Site;
use crate::typed_xml::{XSD, document};
use crate::work::Run;

pub fn load(site: &Site, fields: &str, rows: &[&str]) -> Run {
    site.work.write("a.xsd", XSD).write("in.xml", document(rows));
    let fields: String = fields.split_terminator(';').map(|field| format!(" --field '{field}'")).collect();
    site.run(&format!("check in.xml --xsd a.xsd --record /a/r{fields} --valid \"$DB#t\""))
}

fn types(site: &Site) -> String {
    let types = site.rows(match site.postgres {
        None => "select lower(type) from pragma_table_info('t')",
        Some(_) => "select udt_name from information_schema.columns where table_name = 't' order by ordinal_position",
    });
    types.lines().collect::<Vec<_>>().join("; ")
}

pub fn notes(run: Run) -> Vec<String> {
    run.stdout.lines().filter_map(|line| Some(line.strip_prefix("note: DB#t: ")?.to_owned())).collect()
}

pub fn columns_get_the_types_of_the_xsd(site: &Site) {
    let fields = "text;code;whole;large;money;net=money/@net;rate;ratio;paid;day;clock;local;zoned;sent=../@sent";
    let full = "text= 007 ,code=0042,whole=-9223372036854775808,large=7,money=\n 845.10 ,rate=0.125,ratio=1E-3,paid=1,\
                day= 2027-02-28,clock=12:00:00.5,local=2027-03-28T02:30:00,zoned=2027-01-01T00:30:00Z";
    load(site, fields, &[full, "money=9.00,paid=false,day="]).exits(0);
    assert_eq!(
        types(site),
        match site.postgres {
            None =>
                "text; text; bigint; bigint; decimal(15,2); boolean; decimal(15,3); double precision; boolean; date; \
                     time; timestamp; timestamp; date",
            Some(_) =>
                "text; text; int8; numeric; numeric; bool; numeric; float8; bool; date; time; timestamp; \
                        timestamptz; date",
        }
    );
    let all = "{text}|{code}|{whole}|{money}|{rate}|{ratio}|{paid}|{day}|{clock}|{local}|{zoned}";
    assert_eq!(
        site.flow("table: t", all).records(""),
        [
            " 007 |0042|-9223372036854775808|845.10|0.125|0.001|true|2027-02-28|12:00:00.5|2027-03-28T02:30:00|\
             2027-01-01T00:30:00Z",
            "|||9.00|||false||||"
        ]
    );
    // As text, 9.00 would be the greater.
    assert_eq!(site.rows("select code from t where money > 100 and paid"), "0042\n");
}

pub fn a_column_is_text_where_its_type_would_change_a_value(site: &Site) {
    let rows = [
        "money=9999999999999999.99,ratio=0.10000000000000000001,day=2027-01-31+01:00,local=2027-01-31T12:00:00",
        "whole=123456789012345678901,zoned=2027-01-31T12:00:00.1234567Z,local=2027-01-31T12:00:00Z,clock=24:00:00",
    ];
    let notes = notes(load(site, "money;whole;ratio;day;local;zoned;clock", &rows).exits(0));
    let (name, expected, text) = match site.postgres {
        None => (
            "SQLite",
            "text; text; text; date; timestamp; timestamp; time",
            &[("money", "so many digits"), ("whole", "so many digits"), ("ratio", "so many digits")][..],
        ),
        Some(_) => (
            "PostgreSQL",
            "numeric; numeric; text; text; text; text; text",
            &[
                ("ratio", "so many digits"),
                ("day", "a date with a time zone"),
                ("local", "times both with and without a time zone"),
                ("zoned", "so small a fraction of a second"),
                ("clock", "some of its values"),
            ][..],
        ),
    };
    let text = text.iter().map(|(column, what)| format!("{column} is text, since {name} has no type for {what}"));
    assert_eq!(notes, text.chain(["loaded 2 rows".to_owned()]).collect::<Vec<_>>());
    assert_eq!(types(site), expected);
    assert_eq!(
        site.rows("select * from t"),
        "9999999999999999.99|NULL|0.10000000000000000001|2027-01-31+01:00|2027-01-31T12:00:00|NULL|NULL\n\
         NULL|123456789012345678901|NULL|NULL|2027-01-31T12:00:00Z|2027-01-31T12:00:00.1234567Z|24:00:00\n"
    );
}

pub fn a_later_value_that_its_column_would_change_is_refused(site: &Site) {
    load(site, "money;zoned", &["money=1.50,zoned=2027-01-31T12:00:00+01:00"]).exits(0);
    let (row, refusal) = match site.postgres {
        None => (
            "money=9999999999999999.99",
            "money is \"9999999999999999.99\", which a column of type decimal(15,2) would round",
        ),
        Some(_) => (
            "zoned=2027-01-31T12:00:00",
            "zoned is \"2027-01-31T12:00:00\", which a column of type timestamp with time zone would store with a time \
             zone that it does not have",
        ),
    };
    assert_eq!(
        load(site, "money;zoned", &["money=2", row]).exits(2).stderr,
        format!("error: DB#t: in row 2, {refusal}; change the value or the column's type\n")
    );
    assert_eq!(site.rows("select count(*) from t"), "1\n");
}

pub fn computed_fields_and_default_columns_get_types(site: &Site) {
    let pick = |sqlite, postgres| if site.postgres.is_some() { postgres } else { sqlite };
    let fields = "a=count(*);b=if (paid) then -money else money;c=(day)[1];d=exists(text);e=string(whole);\
                  f=(whole, text)[1];g=sum(money);h=whole/text()";
    load(site, fields, &["money=1.50,whole=007"]).exits(0);
    assert_eq!(
        types(site),
        pick(
            "bigint; decimal(15,2); date; boolean; text; text; decimal(15,2); bigint",
            "int8; numeric; date; bool; text; text; numeric; int8"
        )
    );
    load(site.sql("drop table t"), "", &["text=1,day=2027-01-31,day=2027-02-01,whole=1"]).exits(0);
    assert_eq!(types(site), pick("text; date; date; bigint", "text; date; date; int8"));

    // A file that names its own XSD gives types too, and one without any gives none.
    let named = "<a xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' xsi:noNamespaceSchemaLocation='a.xsd'";
    site.work.write("named.xml", document(&["whole=1"]).replace("<a", named));
    for (files, expected) in [("named.xml", pick("bigint", "int8")), ("named.xml in.xml", "text")] {
        site.sql("drop table t").run(&format!("check {files} --record /a/r --field whole --valid \"$DB#t\"")).exits(0);
        assert_eq!(types(site), expected);
    }
}
