//! Plays random routines: runs, fixes, retries, next month's data and kills.
//!
//! `ROUTINES=0..1000 cargo test --test cli routine::random` plays other seeds.

use std::collections::BTreeMap;
use std::ops::Range;

use calamine::Reader;
use fastrand::Rng;

use super::{KILLED, ids_in, killed_at, payments, sent_ids};
use crate::work::{Run, Work};

const MOVES: usize = 9;
const CALLS: [&str; 5] = ["fsync", "fsync", "rename", "renameat2", "unlink"];

type Rows = Vec<Vec<String>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Medium {
    Files,
    Workbooks,
    Append,
    Sqlite,
}

struct Routine {
    work: Work,
    random: Rng,
    medium: Medium,
    has_journal: bool,
    /// The amount of each payment, month by month. One below 0 is still to be fixed.
    months: Vec<BTreeMap<String, i32>>,
    retries: usize,
    /// What was done, for the message of a failure.
    log: Vec<String>,
}

impl Routine {
    fn new(seed: u64, medium: Medium, has_journal: bool) -> Self {
        let run = if has_journal { "{$run}-" } else { "" };
        let output = match medium {
            Medium::Files => format!("valid: 'out/{run}{{$part}}.xml', split: 2, rejects: out/rejects.csv"),
            Medium::Workbooks => format!("valid: 'out/{run}pay.xml', rejects: out/rejects.xlsx"),
            Medium::Append => "valid: out/all.xml, append: true, rejects: out/rejects.csv".to_owned(),
            Medium::Sqlite => "valid: 'sqlite:shop.db#documents', rejects: 'sqlite:shop.db#rejects'".to_owned(),
        };
        let work = payments(&(output + if has_journal { ", once: {key: id, journal: sent.db}" } else { "" }));
        let (months, retries, log) = (Vec::new(), 0, vec![format!("seed {seed}, {medium:?}")]);
        let mut routine = Self { work, random: Rng::with_seed(seed), medium, has_journal, months, retries, log };
        routine.next_month();
        routine
    }

    /// Some people start a new sheet, and some go on below last month's rows.
    fn next_month(&mut self) {
        let mut payments = self.months.last().filter(|_| self.random.bool()).cloned().unwrap_or_default();
        for number in 0..self.random.usize(1..6) {
            let amount = self.random.i32(1..100) * if self.random.u8(..3) == 0 { -1 } else { 1 };
            payments.insert(format!("M{}P{number}", self.months.len()), amount);
        }
        self.months.push(payments);
    }

    fn fix_some(&mut self) {
        for amount in self.months.last_mut().unwrap().values_mut().filter(|_| self.random.bool()) {
            *amount = amount.abs();
        }
    }

    /// Saves a table in this routine's medium, and gives what `--source` calls it.
    fn save(&self, name: &str, rows: &Rows) -> String {
        match self.medium {
            Medium::Files | Medium::Append => {
                let mut writer = csv::Writer::from_path(self.work.path(&format!("{name}.csv"))).unwrap();
                rows.iter().for_each(|row| writer.write_record(row).unwrap());
                format!("{name}.csv")
            }
            Medium::Workbooks => {
                let mut book = rust_xlsxwriter::Workbook::new();
                book.add_worksheet().write_row_matrix(0, 0, rows.clone()).unwrap();
                book.save(self.work.path(&format!("{name}.xlsx"))).unwrap();
                format!("{name}.xlsx")
            }
            Medium::Sqlite => {
                let database = rusqlite::Connection::open(self.work.path("in.db")).unwrap();
                let columns = rows[0].join(", ");
                database
                    .execute_batch(&format!("drop table if exists {name}; create table {name} ({columns})"))
                    .unwrap();
                let insert = format!("insert into {name} values ({})", vec!["?"; rows[0].len()].join(", "));
                rows[1..]
                    .iter()
                    .for_each(|row| _ = database.execute(&insert, rusqlite::params_from_iter(row)).unwrap());
                format!("sqlite:in.db#{name}")
            }
        }
    }

    fn query(&self, query: &str) -> Rows {
        if !self.work.path("shop.db").exists() {
            return Vec::new();
        }
        let database = rusqlite::Connection::open(self.work.path("shop.db")).unwrap();
        // A run that was killed may not have made the table.
        let Ok(mut select) = database.prepare(query) else { return Vec::new() };
        let width = select.column_count();
        let rows = select.query_map([], |row| (0..width).map(|column| row.get(column)).collect()).unwrap();
        rows.map(Result::unwrap).collect()
    }

    /// With the header. It is empty if there are no rejects.
    fn rejects(&self) -> Rows {
        match self.medium {
            Medium::Files | Medium::Append if self.work.path("out/rejects.csv").exists() => {
                let mut reader =
                    csv::ReaderBuilder::new().has_headers(false).from_path(self.work.path("out/rejects.csv")).unwrap();
                reader.deserialize().map(Result::unwrap).collect()
            }
            Medium::Workbooks if self.work.path("out/rejects.xlsx").exists() => {
                let sheet =
                    calamine::open_workbook_auto(self.work.path("out/rejects.xlsx")).unwrap().worksheet_range("p");
                sheet.unwrap().rows().map(|row| row.iter().map(ToString::to_string).collect()).collect()
            }
            Medium::Sqlite => {
                let header = ["id", "amount", "_line", "_reasons", "_run"].map(str::to_owned).to_vec();
                let rows = self.query("select id, amount, cast(_line as text), _reasons, _run from rejects");
                if rows.is_empty() { rows } else { [vec![header], rows].concat() }
            }
            _ => Vec::new(),
        }
    }

    /// Every payment that is in a valid output, as often as it is.
    fn sent(&self) -> Vec<String> {
        let mut ids = sent_ids(&self.work);
        ids.extend(self.query("select xml from documents").iter().flat_map(|row| ids_in(&row[0])));
        ids.sort();
        ids
    }

    fn run(&mut self, source: &str, options: &str, may_be_killed: bool) -> Run {
        let arguments = format!("run f.yaml --source 'p={source}' {options}");
        let script = match may_be_killed && self.random.u8(..3) == 0 {
            true => killed_at(self.random.choice(CALLS).unwrap(), self.random.u32(1..9), &arguments),
            false => format!("xmlgate {arguments}"),
        };
        let run = self.work.shell(&script);
        self.log.push(format!("{script}: exit {} {}", run.code, run.stderr));
        run
    }

    fn run_month(&mut self, month: usize, may_be_killed: bool) {
        let mut rows: Rows =
            self.months[month].iter().map(|(id, amount)| vec![id.clone(), amount.to_string()]).collect();
        self.random.shuffle(&mut rows);
        rows.insert(0, vec!["id".to_owned(), "amount".to_owned()]);
        let options = if self.random.bool() { "--max-rejects 100%" } else { "" };
        let run = self.run(&self.save("month", &rows), options, may_be_killed);
        assert!(matches!(run.code, 0 | 1 | KILLED), "{:#?}", self.log);
    }

    fn feed_back(&mut self) {
        let mut rows = self.rejects();
        let Some(last) = rows.last().cloned() else { return };
        for row in rows[1..].iter_mut().filter(|_| self.random.bool()) {
            row[1] = row[1].trim_start_matches('-').to_owned();
        }
        let mut options = String::from("--max-rejects 100%");
        if self.medium == Medium::Sqlite && self.random.bool() {
            options += &format!(" --pick-run {}", last[4]);
        } else if matches!(self.medium, Medium::Files | Medium::Workbooks) && self.random.bool() {
            // The second retry goes to the folder of the first.
            options += &format!(" --out-dir retry-{}", self.retries / 2);
            self.retries += 1;
        }
        let before = (self.sent(), self.work.files());
        let run = self.run(&self.save("fixed", &rows), &options, true);
        let is_refused =
            ["--out-dir", "--pick-run", "no valid rows were written"].iter().any(|why| run.stderr.contains(why));
        assert!(matches!(run.code, 0 | KILLED) || run.code == 2 && is_refused, "{:#?}", self.log);
        self.assert_nothing_destroyed(before);
    }

    fn assert_nothing_destroyed(&self, (sent, files): (Vec<String>, crate::work::Files)) {
        let (mut now, files_now) = (self.sent(), self.work.files());
        for id in sent {
            let position = now.iter().position(|other| *other == id);
            now.remove(position.unwrap_or_else(|| panic!("{id} is gone: {:#?}", self.log)));
        }
        let is_valid = |name: &String| name.ends_with(".xml") && self.medium != Medium::Append;
        for (name, content) in files.iter().filter(|(name, _)| is_valid(name)) {
            assert_eq!(files_now.get(name), Some(content), "{name}: {:#?}", self.log);
        }
    }

    fn play(&mut self) {
        self.run_month(0, true);
        for _ in 0..MOVES {
            match self.random.u8(..7) {
                0 => self.next_month(),
                1 => self.fix_some(),
                2 | 3 => self.feed_back(),
                4 if self.medium != Medium::Append && self.has_journal => {
                    let bank = format!("bank-{}", self.log.len());
                    self.work.shell(&format!("mkdir -p {bank} && mv out/*.xml {bank}"));
                }
                _ => self.run_month(self.months.len() - 1, true),
            }
            let sent = self.sent();
            assert!(!self.has_journal || sent.is_sorted_by(|one, next| one < next), "{sent:?}: {:#?}", self.log);
        }
    }
}

fn routines(has_journal: bool) -> impl Iterator<Item = Routine> {
    let seeds: Range<u64> = std::env::var("ROUTINES").map_or(0..12, |range| {
        let (start, end) = range.split_once("..").expect("write ROUTINES as 0..100");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let media = [Medium::Files, Medium::Workbooks, Medium::Append, Medium::Sqlite];
    seeds.flat_map(move |seed| {
        (0..).zip(media).map(move |(index, medium)| Routine::new(4 * seed + index, medium, has_journal))
    })
}

#[test]
fn with_once_every_sound_row_goes_out_exactly_once() {
    for mut routine in routines(true) {
        routine.play();
        routine.months.iter_mut().flat_map(BTreeMap::values_mut).for_each(|amount| *amount = amount.abs());
        (0..routine.months.len()).for_each(|month| routine.run_month(month, false));
        let all: BTreeMap<&String, _> = routine.months.iter().flatten().collect();
        assert_eq!(
            routine.sent().iter().collect::<Vec<_>>(),
            all.into_keys().collect::<Vec<_>>(),
            "{:#?}",
            routine.log
        );
    }
}

#[test]
fn without_once_no_retry_destroys_a_valid_output() {
    let mut refused = 0;
    for mut routine in routines(false) {
        routine.play();
        refused += routine.log.iter().filter(|line| line.contains("never replaces or removes")).count();
    }
    assert!(refused > 0, "no retry met an earlier output");
}
