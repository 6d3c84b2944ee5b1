//! Headers that repeat or come in another Unicode form, and the totals below a table.

use crate::excel::{flow, records};
use crate::work::Work;

fn work_on(table: impl AsRef<[u8]>, source: &str, text: &str) -> Work {
    let work = Work::new();
    work.write("t.csv", table).write("f.yaml", flow(source, text));
    work
}

#[test]
fn a_row_that_repeats_the_header_is_passed_over_and_named() {
    for header in ["sku,name", "\u{FEFF}sku,name", "\u{FEFF}\"sku\",\"name\"", "SKU , Name", "sku,name,"] {
        let table = format!("\u{FEFF}sku,name\nA1,Rope\n{header}\r\nsku,Sail\n\u{FEFF}B2,name\n{header}");
        let work = work_on(table, "t.csv", "{sku} {name}");
        let run = work.run("run f.yaml --format json").exits(0);
        assert_eq!(run.json()["remarks"][0], "t.csv: passed over 2 repeated headers, from line 3 on", "{header}");
        assert_eq!(run.counts(), [[3, 3, 0, 0]]);
        assert_eq!(records(&work), ["A1 Rope", "sku Sail", "B2 name"]);
    }
}

#[test]
fn in_one_column_only_the_very_header_repeats_it() {
    let work = work_on("Code\nA\ncode\nCode\n", "t.csv", "{code}");
    work.run("run f.yaml").exits(0);
    assert_eq!(records(&work), ["A", "code"]);
}

#[test]
fn a_joined_file_with_another_order_or_encoding_ends_the_run() {
    let refusal = |table, source| work_on(table, source, "{from} {to}").run("run f.yaml").exits(2).stderr;
    assert_eq!(
        refusal("from,to\nA,B\nto,from\nD,C\n", "t.csv"),
        "error: t.csv:3: this row repeats the header with its columns in other places; put the columns of the rows \
         below it in the order of the first header\n"
    );
    for table in ["from,to\nA,B\n\u{FEFF}from,to\nÖ,C\n", "from,to\nA,B\n\u{FEFF}\"from\",\"to\"\nÖ,C\n"] {
        assert_eq!(
            refusal(table, "{file: t.csv, encoding: windows-1252}"),
            "error: t.csv:3: a UTF-8 file starts on this line, inside a file with another encoding; save all of it as \
             UTF-8\n"
        );
    }
}

#[test]
fn a_joined_file_with_other_columns_ends_the_run() {
    for table in [
        "name,amt\nA,10\namt,name,memo\n20,B,x\n",
        "name,amt,fee,note\nA,10,1,x\nname,fee,amt,memo\nB,2,20,y\n",
        "name,amt,fee\nA,10,1\namt,name\n20,B\n",
        "name,amt\nA,10\namount,name\n20,B\n",
    ] {
        assert_eq!(
            work_on(table, "t.csv", "{name} {amt}").run("run f.yaml").exits(2).stderr,
            "error: t.csv:3: this row looks like a header with other columns than the first; give the rows below it \
             the columns of the first header, or put them in a file of their own\n",
            "{table}"
        );
    }
    let work =
        work_on("account,currency\n7,EUR\n\nday,name,amt,currency,account\n1,A,10,EUR,7\n", "t.csv", "{name} {amt}");
    work.run("run f.yaml").exits(0);
    assert_eq!(records(&work), ["A 10"]);
}

#[test]
fn a_name_matches_its_header_in_any_unicode_form() {
    let twins =
        [("Größe", "Gro\u{308}ße"), ("ガス", "カ\u{3099}ス"), ("값", "\u{1100}\u{1161}\u{11B9}"), ("ID", "ＩＤ")];
    for (header, name) in twins.into_iter().flat_map(|(one, other)| [(one, other), (other, one)]) {
        let source = format!("{{file: t.csv, columns: {{{name}: integer}}}}");
        let work = work_on(format!("A title\nno,{header}\n1,2\nno,{name}\n"), &source, &format!("{{{name}}}"));
        work.run("run f.yaml").exits(0);
        assert_eq!(records(&work), ["2"], "{header}");
    }
    let work = work_on("", "t.jsonl", "{Größe}");
    work.write("t.jsonl", "{\"Größe\": 1}\n{\"Gro\u{308}ße\": 2}\n").run("run f.yaml").exits(0);
    assert_eq!(records(&work), ["1", "2"]);
}

#[test]
fn a_totals_row_is_a_reject_unless_the_loop_names_it() {
    for table in ["who;sum\nA;1.000,50\nB;2,00\nSumme;1.002,50\n", "who,to,sum\nA,x,1\nB,y,2\nSumme,,9\n"] {
        let work = work_on(table, "t.csv", "{who}");
        let run = work.run("run f.yaml --rejects r.csv --format json").exits(1);
        let reason = "4 1 who is \"Summe\", and the row looks like the totals of the table; remove it, or name it in the \
                      loop's filter, as in [not(who = \"Summe\")]";
        assert_eq!(run.findings(&["line", "column", "message"]), [reason]);
        assert_eq!(records(&work), ["A", "B"]);
        let again = work.run("run f.yaml --source t=r.csv --valid again.xml --format json").exits(1);
        assert_eq!(again.counts(), [[1, 0, 1, 0]]);
        for (filter, written) in [("[not(who = 'Summe')]", "A B"), ("[who = 'Summe']", "Summe")] {
            work.write("f.yaml", flow("t.csv", "{who}").replace("\"$t\"", &format!("\"$t{filter}\"")));
            work.run("run f.yaml").exits(0);
            assert_eq!(records(&work).join(" "), written);
        }
    }
}

#[test]
fn a_row_that_only_has_the_name_total_is_data() {
    for table in [
        "who,sum,kind,month\nA,10,partial,3\nB,77,total,3\nC,5,partial,3\n",
        "no,who,kind,sum\n1,A,partial,10\n2,B,partial,5\n3,C,total,77\n",
        "kind,who,sum\npartial,A,1\npartial,B,1\ntotal,C,2\ntotal,D,9\ntotal,E,4\n",
        "who,sum\nA,10\nB,20\nTotal Energies,45\n",
        "who,sum\nA,10\n,10\n",
        "who,sum\nA,10\nsum,2000\n",
        "who,sum,fee,kind\nA,10,1,fee\nB,,,fee\n",
        "who,sum\nA,1\nB,2\nTotal,7\n",
        "who,sum\nA,1\nTotal,1\nB,2\nTotal,4\n",
    ] {
        let run = work_on(table, "t.csv", "{who} {sum}").run("run f.yaml --format json").exits(0);
        assert_eq!(run.counts()[0][1], table.lines().count() as u64 - 1);
    }
}

#[test]
fn every_row_that_sums_up_others_is_a_reject_and_stays_one() {
    for (rows, filter, written, lines) in [
        ("A,10|B,20|Total ,30", "[not(who = 'Total')]", "A B", "4"),
        ("A,10|B,20|Total ,30", "[who != 'Total']", "A B", "4"),
        ("A,10|B,20|Total,30|who,sum|C,1|D,2|Total,3", "", "A B C D", "4 8"),
        ("A,10|B,20|,30|who,sum|C,1|D,2|E,4|F,8|G,9", "", "A B C D E F G", "4"),
        ("A,10|B,20|Subtotal,30|C,1|Subtotal,1|Total,31", "[not(who = 'Subtotal')]", "A B C", "7"),
        ("A,10|B,20|North total,30|C,1|D,2|South total,3|Grand Total,33", "", "A B C D", "4 7 8"),
        ("A,10|B,20|Total EUR,30", "", "A B", "4"),
        ("A,10|B,(2)|Total amount:,8", "", "A B", "4"),
        ("A,10|B,20|,30", "", "A B", "4"),
        ("Total Energies,7|B,20|Total,27", "", "Total Energies B", "4"),
        ("A,1.10|B,2.20|Total,3.31", "", "A B", "4"),
        ("A,10|B,25|Jumlah,30", "", "A B", "4"),
    ] {
        let work = work_on(format!("who,sum\n{}\n", rows.replace('|', "\n")), "t.csv", "{who}");
        let text = "{who}{substring(sum, 9)}";
        work.write("f.yaml", flow("t.csv", text).replace("\"$t\"", &format!("\"$t{filter}\"")));
        let run = work.run("run f.yaml --rejects r.csv --format json").exits(1);
        assert_eq!((&*run.findings(&["line"]).join(" "), &*records(&work).join(" ")), (lines, written), "{rows}");
        let again = work.run("run f.yaml --source t=r.csv --valid again.xml --format json").exits(1);
        assert_eq!(again.counts()[0][1], 0, "{rows}");
    }
}

#[test]
fn the_lower_row_of_a_header_is_no_record_when_the_flow_reads_only_the_labels() {
    let work = work_on("id,Buyer,,Seller,\n,Name,City,Name,City\nA1,Anna,Bonn,Olaf,Oslo\n", "t.csv", "{id} {Buyer}");
    let refusal = work.run("run f.yaml").exits(2).stderr;
    assert!(refusal.ends_with("the columns are: id, Buyer_Name, Buyer_City, Seller_Name, Seller_City\n"), "{refusal}");
}
