//! What happens beside a run: its input changes, another run writes, or its terminal goes away.
//!
//! A run is held at a known place by a named pipe, which it waits to read or to write.

use super::{payments, sent_ids};

/// Starts the run in the background, and returns once it has its outputs staged and waits for a reader of `report.json`.
const HELD: &str = "mkfifo report.json; $launcher xmlgate run f.yaml --report report.json --max-rejects 1 >/dev/null & \
                    until ls out/.xmlgate-*/v.xml.new >/dev/null 2>&1; do sleep 0.01; done";

#[test]
fn an_input_that_changes_during_the_run_is_refused() {
    let changes = [
        "echo '<x/>' >> a.xml",
        "cp -p a.xml stamp; printf '<r><y' | dd of=a.xml conv=notrunc 2>/dev/null; touch -r stamp a.xml",
        "cp a.xml new; mv new a.xml",
        "truncate -s 3 a.xml",
    ];
    for change in changes {
        let work = payments("");
        work.write("a.xml", "<r><x/></r>");
        // The pipe opens when the run has read a.xml, and wants the next file.
        let script = format!(
            "mkfifo b.xml; sleep 0.02; xmlgate check a.xml b.xml -j 1 --out-dir out & \
             {{ {change}; echo '<r/>'; }} > b.xml; wait $!"
        );
        let run = work.shell(&script).exits(2);
        assert_eq!(
            run.stderr,
            "error: a.xml changed during the run, so no output is written; run again when it is complete\n"
        );
        assert!(!work.path("out").exists());
    }
}

#[test]
fn a_source_that_is_cut_short_during_the_run_is_refused() {
    let work = payments("valid: v.xml");
    let script = "mkfifo more.csv; xmlgate run f.yaml --source p=p.csv --source p=more.csv & \
                  { truncate -s 14 p.csv; echo id,amount; } > more.csv; wait $!";
    assert!(work.shell(script).exits(2).stderr.starts_with("error: p.csv changed during the run"));
    assert!(!work.path("v.xml").exists());
}

#[test]
fn staged_data_is_private_and_a_hangup_removes_it() {
    let work = payments("valid: out/v.xml");
    let run =
        work.shell(&format!("umask 022; {HELD}; stat -c %a out/.xmlgate-*; kill -HUP $!; wait $!; echo $?; ls -A"));
    assert_eq!(run.stdout, "700\n129\nf.yaml\np.csv\nr.yaml\nreport.json\n");
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let work = payments("valid: out/v.xml");
    work.shell(&format!("launcher=nohup; {HELD}; kill -HUP $!; sleep 0.1; cat report.json; wait $!")).exits(0);
    assert_eq!(sent_ids(&work), ["P1", "P3"]);
}

#[test]
fn a_run_removes_the_parts_of_one_that_ended_while_it_worked() {
    let work = payments("valid: 'out/v{$part}.xml', split: 1");
    work.write("short.csv", "id,amount\nS1,1\n");
    let held = HELD.replace("f.yaml", "f.yaml --source p=short.csv").replace("v.xml", "v1.xml");
    work.shell(&format!("{held}; xmlgate run f.yaml; test -f out/v2.xml || exit; cat report.json; wait $!")).exits(0);
    assert_eq!(sent_ids(&work), ["S1"]);
}

#[test]
fn runs_with_one_journal_take_turns() {
    let work = payments("valid: 'out/{$run}.xml', once: {key: id, journal: sent.db}");
    work.shell("for n in 1 2 3 4; do xmlgate run f.yaml --max-rejects 1 || echo failed > failed & done; wait").exits(0);
    assert!(!work.path("failed").exists());
    assert_eq!(sent_ids(&work), ["P1", "P3"]);
}
