use std::io::Write;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use tempfile::{TempDir, tempdir};

use super::*;
use crate::output::Owner;

fn staging_for(inputs: &[PathBuf]) -> Staging {
    Staging::new(Inputs::new(inputs, 1), Policy::default())
}

fn valid() -> Purpose {
    Purpose { role: Role::Valid, owner: Owner::new("") }
}

/// As an earlier run would have left it.
fn write_earlier(path: impl AsRef<Path>, text: &str) {
    let staging = staging_for(&[]);
    stage(&staging, path, text);
    staging.commit().unwrap();
}

fn stage(staging: &Staging, path: impl AsRef<Path>, text: &str) {
    staging.declare_unwritten(path.as_ref(), valid());
    let mut file = staging.create(path.as_ref()).unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file.finish().unwrap();
}

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// All that a folder holds, hidden or not, as `a/ a/b=text`.
fn contents(folder: impl AsRef<Path>) -> String {
    let entries = walkdir::WalkDir::new(&folder).min_depth(1).sort_by_file_name().into_iter().map(|entry| {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&folder).unwrap().display();
        if path.is_dir() { format!("{name}/") } else { format!("{name}={}", fs::read_to_string(&path).unwrap()) }
    });
    entries.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_commit_writes_replaces_and_removes_together() {
    let folder = folder_with(&[("a", "old"), ("input", "in")]);
    let at = |name| folder.path().join(name);
    write_earlier(at("stale"), "old");
    let staging = staging_for(&[at("input")]);
    stage(&staging, at("a"), "new");
    stage(&staging, at("x/y/b"), "new");
    ["a", "stale", "stale", "input", "absent", "nowhere/absent"]
        .into_iter()
        .for_each(|name| staging.declare_unwritten(&at(name), valid()));
    assert_eq!(fs::read_to_string(at("a")).unwrap(), "old");
    assert_eq!(staging.commit().unwrap(), [at("a"), at("x/y/b")]);
    assert_eq!(contents(&folder), "a=new input=in x/ x/y/ x/y/b=new");
}

#[test]
fn the_longest_names_fit_in_any_number_of_new_folders() {
    let folder = tempdir().unwrap();
    // A folder may get its stage for a short name or for a long one.
    let paths = |number: usize| {
        let (within, mut lengths) = (folder.path().join(number.to_string()), [1, 240, 250, 255]);
        lengths.rotate_left(number % 4);
        lengths.map(|length| within.join("n".repeat(length)))
    };
    let paths: Vec<PathBuf> = (0..2 * MAX_OWN_STAGES).flat_map(paths).collect();
    for round in ["first", "second"] {
        let (staging, text) = (staging_for(&[]), |path: &Path| format!("{round} {}", path.display()));
        paths.iter().for_each(|path| stage(&staging, path, &text(path)));
        assert!(staging.create(&paths[paths.len() - 2]).unwrap_err().to_string().contains("two outputs"));
        staging.commit().unwrap();
        assert!(paths.iter().all(|path| fs::read_to_string(path).unwrap() == text(path)));
    }
    let staging = staging_for(&[]);
    paths.iter().for_each(|path| staging.declare_unwritten(path, valid()));
    staging.commit().unwrap();
    assert!(contents(&folder).split(' ').all(|entry| entry.trim_end_matches('/').parse::<usize>().is_ok()));
}

#[test]
fn without_a_commit_nothing_is_left() {
    let folder = folder_with(&[("a", "old")]);
    let staging = staging_for(&[]);
    stage(&staging, folder.path().join("a"), "new");
    stage(&staging, folder.path().join("x/y/b"), "new");
    staging.scratch(&folder.path().join("z/c")).unwrap().write_all(b"spool").unwrap();
    drop(staging);
    assert_eq!(contents(&folder), "a=old");
}

#[test]
fn a_commit_that_fails_half_way_is_undone() {
    let folder = folder_with(&[("a", "old")]);
    write_earlier(folder.path().join("stale"), "old");
    let staging = staging_for(&[]);
    ["a", "x/b", "c"].into_iter().for_each(|name| stage(&staging, folder.path().join(name), "new"));
    staging.declare_unwritten(&folder.path().join("stale"), valid());
    fs::create_dir(folder.path().join("c")).unwrap();
    assert!(matches!(staging.commit(), Err(Error::Write { path, .. }) if path.ends_with("c")));
    assert_eq!(contents(&folder), "a=old c/ stale=old");
}

#[test]
fn an_unfinished_output_is_never_put_in_place() {
    let folder = folder_with(&[("a", "old")]);
    let staging = staging_for(&[]);
    staging.create(&folder.path().join("a")).unwrap().write_all(b"half").unwrap();
    assert!(matches!(staging.commit(), Err(Error::Output(_))));
    assert_eq!(contents(&folder), "a=old");
}

#[test]
fn an_input_or_a_taken_name_is_refused_however_it_is_spelled() {
    let folder = folder_with(&[("input", "in")]);
    let at = |name| folder.path().join(name);
    symlink("input", at("soft")).unwrap();
    symlink("out", at("to-out")).unwrap();
    fs::hard_link(at("input"), at("hard")).unwrap();
    let staging = staging_for(&[at("input")]);
    stage(&staging, at("out"), "new");
    for name in ["input", "soft", "hard", "./out", "to-out", "x/../out", "y/../input", "."] {
        assert!(matches!(staging.create(&at(name)), Err(Error::Output(_))), "{name}");
    }
}

#[test]
fn links_are_written_through_and_permissions_stay() {
    let folder = folder_with(&[("real", "old"), ("usual", "")]);
    let at = |name| folder.path().join(name);
    let mode = |name| fs::metadata(at(name)).unwrap().mode() & 0o777;
    fs::set_permissions(at("real"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real", at("link")).unwrap();
    symlink("later", at("dangling")).unwrap();
    let staging = staging_for(&[]);
    stage(&staging, at("link"), "1");
    stage(&staging, at("dangling"), "2");
    staging.commit().unwrap();
    assert_eq!(contents(&folder), "dangling=2 later=2 link=1 real=1 usual=");
    assert_eq!((mode("real"), mode("later")), (0o640, mode("usual")));
}

#[test]
fn a_named_pipe_is_written_to_and_its_reader_may_leave_early() {
    let folder = tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let staging = staging_for(&[]);
    stage(&staging, &pipe, &"data".repeat(100_000));
    let head = std::thread::scope(|scope| {
        let reader = scope.spawn(|| io::read_to_string(File::open(&pipe).unwrap().take(4)).unwrap());
        staging.commit().unwrap();
        reader.join().unwrap()
    });
    assert_eq!(head, "data");
    assert!(fs::metadata(pipe).unwrap().file_type().is_fifo());
}

#[test]
fn runs_on_the_same_outputs_do_not_mix() {
    let folder = tempdir().unwrap();
    let names: Vec<PathBuf> = (0..20).map(|index| folder.path().join(format!("{}/{index}", index % 2))).collect();
    for _ in 0..5 {
        let ready = std::sync::Barrier::new(2);
        let run = |text: &str, names: Vec<&PathBuf>| {
            let staging = staging_for(&[]);
            names.into_iter().for_each(|name| stage(&staging, name, text));
            ready.wait();
            staging.commit().unwrap();
        };
        std::thread::scope(|scope| {
            scope.spawn(|| run("A", names.iter().collect()));
            run("B", names.iter().rev().collect());
        });
        let texts: String = names.iter().map(|name| fs::read_to_string(name).unwrap()).collect();
        assert!(texts == "A".repeat(20) || texts == "B".repeat(20), "{texts}");
    }
}

/// Starts the calling test again as a process that stages `a` and `x/b` in `folder`, and then waits to be stopped.
fn run_in_progress(folder: impl FnOnce() -> TempDir) -> (TempDir, Child) {
    const FOLDER: &str = "XMLGATE_TEST_STAGE_IN";
    if let Some(folder) = std::env::var_os(FOLDER).map(PathBuf::from) {
        crate::output::discard_staged_on_interrupt().unwrap();
        let staging = staging_for(&[]);
        ["a", "x/b"].into_iter().for_each(|name| stage(&staging, folder.join(name), "new"));
        println!("is staged");
        _ = io::stdin().read_line(&mut String::new());
        std::process::exit(1);
    }
    let folder = folder();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]).env(FOLDER, folder.path());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap().ends_with("is staged")));
    (folder, child)
}

#[test]
fn an_interrupt_leaves_no_trace() {
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        let (folder, mut child) = run_in_progress(|| folder_with(&[("a", "old")]));
        let _keeps_it_waiting = child.stdin.take();
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(contents(&folder), "a=old");
    }
}

#[test]
fn leftovers_are_swept_once_their_run_is_dead() {
    let (folder, mut child) = run_in_progress(|| folder_with(&[("a", "old")]));
    let next_run = || {
        let staging = staging_for(&[]);
        ["c", "x/c"].into_iter().for_each(|name| stage(&staging, folder.path().join(name), "next"));
        staging.commit().unwrap();
        contents(&folder)
    };
    assert_eq!(next_run().matches("=new").count(), 2);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(next_run(), "a=old c=next x/ x/c=next");
}
