//! What a kill or a power cut leaves. `strace` kills the run at each of its steps in turn, and shows their order.

use super::{KILLED, STEPS, killed_at, payments, sent_ids};
use crate::work::Work;

const ONCE: &str = "rejects: out/rejects.csv, once: {key: id, journal: sent.db}";

/// Kills a second run at every step, lets `meanwhile` happen, and sees that a third run sends just what is missing.
fn survives_every_kill(output: &str, meanwhile: &str) {
    let mut kills = 0;
    for call in STEPS.split(',') {
        for nth in 1.. {
            let work = payments(&format!("{output}, {ONCE}"));
            work.run("run f.yaml").exits(1);
            work.write("p.csv", "id,amount\nP1,1\nP2,2\nP3,3\nP4,4\nP5,5\nP6,-6\n");
            let killed = work.shell(&killed_at(call, nth, "run f.yaml --max-rejects 1"));
            if killed.code != KILLED {
                killed.exits(0);
                break;
            }
            kills += 1;
            work.shell(meanwhile).exits(0);
            work.run("run f.yaml --max-rejects 1").exits(0);
            assert_eq!(sent_ids(&work), ["P1", "P2", "P3", "P4", "P5"], "killed at {call} number {nth}");
            assert!(work.read("out/rejects.csv").contains("P6"));
            assert_eq!(work.shell("ls -A out | grep '^[.]'").stdout, "", "killed at {call} number {nth}");
        }
    }
    assert!(kills > 10, "only {kills} kills");
}

#[test]
fn with_once_a_kill_at_any_step_sends_each_record_once() {
    // The bank takes the files away, and another flow cleans up the folder.
    let meanwhile = "mkdir bank && mv out/*.xml bank && xmlgate check bank --report out/report.json";
    survives_every_kill("valid: 'out/{$run}-{$part}.xml', split: 1", meanwhile);
}

#[test]
fn with_once_a_kill_at_any_step_appends_each_record_once() {
    survives_every_kill("valid: out/all.xml, append: true", "true");
}

#[test]
fn with_once_a_stream_that_may_have_been_cut_short_is_left_to_the_user() {
    let work = payments("valid: '-', once: {key: id, journal: sent.db}");
    work.shell("xmlgate run f.yaml > /dev/full").exits(2);
    assert_eq!(
        work.run("run f.yaml").exits(2).stderr,
        "error: sent.db: run 1 was stopped while it wrote to \"standard output\", and only the receiver can tell whether \
         that arrived; if it did, run this SQL on the journal: update outputs set state = 'sent' where state = \
         'pending'; if it did not, do the same with 'unsent'\n"
    );
    let journal = rusqlite::Connection::open(work.path("sent.db")).unwrap();
    journal.execute("update outputs set state = 'unsent' where state = 'pending'", []).unwrap();
    assert_eq!(super::ids_in(&work.run("run f.yaml").exits(1).stdout), ["P1", "P3"]);
    assert_eq!(work.run("run f.yaml --quiet").exits(1).stdout.matches("<P").count(), 0);
}

/// What a run does to the disk, in order: `flush`, `rename` or `commit`, with the name that it is about.
fn steps(work: &Work, arguments: &str) -> Vec<String> {
    work.shell(&format!("strace -f -y -o trace -e trace={STEPS} xmlgate {arguments} --max-rejects 1")).exits(0);
    let step = |line: &str| {
        let (call, rest) = line.split_once(' ')?.1.trim().split_once('(')?;
        let name = |text: &str| text.rsplit('/').next().map(str::to_owned);
        match call {
            "syncfs" => Some("flush all".to_owned()),
            "fsync" | "fdatasync" => Some(format!("flush {}", name(rest.split_once('>')?.0)?)),
            "rename" | "renameat" | "renameat2" => Some(format!("rename {}", name(rest.split('"').nth(1)?)?)),
            "unlink" if rest.contains("db-journal") => Some("commit".to_owned()),
            _ => None,
        }
    };
    let is_of_outputs = |step: &String| !step.contains(".db") && !step.contains(".tmp");
    work.read("trace").lines().filter_map(step).filter(is_of_outputs).collect()
}

#[test]
fn new_data_is_on_disk_before_an_earlier_file_gives_way() {
    let work = payments("valid: out/v.xml, rejects: out/rejects.csv");
    work.run("run f.yaml").exits(1);
    work.write("p.csv", "id,amount\nP1,1\n");
    assert_eq!(steps(&work, "run f.yaml"), ["flush v.xml.new", "rename rejects.csv", "rename v.xml.new", "flush out"]);
}

#[test]
fn new_data_is_on_disk_before_a_database_commits() {
    let work = payments("valid: 'sqlite:shop.db#documents', rejects: out/rejects.csv");
    let steps = steps(&work, "run f.yaml");
    assert_eq!(steps, ["flush rejects.csv.new", "rename rejects.csv.new", "flush out", "commit"]);
}

#[test]
fn many_files_share_one_flush() {
    let work = payments("valid: 'out/{$part}.xml', split: 1");
    work.write("p.csv", (1..=100).fold("id,amount\n".to_owned(), |rows, id| format!("{rows}P{id},1\n")));
    work.run("run f.yaml").exits(0);
    let mut steps = steps(&work, "run f.yaml");
    steps.dedup_by(|next, last| next.starts_with("rename") && last.starts_with("rename"));
    assert_eq!(
        steps.iter().map(|step| step.trim_end_matches(|c: char| c != ' ')).collect::<String>(),
        "flush rename flush "
    );
    assert_eq!(steps[0], "flush all");
}
