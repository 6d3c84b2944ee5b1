//! Nothing is lost and nothing is sent twice, over runs, fixes, retries and crashes.
//!
//! The single steps of that routine are folders of `tests/cases`. Here are those that need timing or chance.

mod crashes;
mod once;
mod options;
mod races;
mod random;

use regex::Regex;

use crate::work::Work;

/// The calls between which a crash can leave something else behind.
const STEPS: &str = "fsync,fdatasync,syncfs,rename,renameat,renameat2,unlink,unlinkat,mkdir,linkat,sendto";

/// A shell command that runs `xmlgate`, and kills it as it makes the `nth` call of the kind `call`.
pub fn killed_at(call: &str, nth: u32, arguments: &str) -> String {
    format!(
        "strace -f -o /dev/null -e trace={call} -e inject={call}:signal=KILL:when={nth} xmlgate {arguments} -j 1; exit $?"
    )
}

pub const KILLED: i32 = 137;

/// Payments from `p.csv`, of which those below 0 are rejected.
fn payments(output: &str) -> Work {
    let work = Work::new();
    let template = r#"<Ps xmlns:g="urn:xmlgate"><P g:each="$p" id="{id}">{amount}</P></Ps>"#;
    work.write(
        "f.yaml",
        format!("sources: {{p: p.csv}}\ntemplate: '{template}'\nrules: r.yaml\noutput: {{{output}}}\n"),
    );
    work.write("r.yaml", "rules: [{id: positive, field: ., range: {min: 0}}]");
    work.write("p.csv", "id,amount\nP1,1\nP2,-2\nP3,3\n");
    work
}

fn ids_in(xml: &str) -> Vec<String> {
    Regex::new(r#"<P id="(\w+)""#).unwrap().captures_iter(xml).map(|found| found[1].to_owned()).collect()
}

/// Those in all XML files that are not hidden, sorted.
fn sent_ids(work: &Work) -> Vec<String> {
    let files = work.files().into_iter().filter(|(name, _)| name.ends_with(".xml") && !name.contains(".xmlgate-"));
    let mut ids: Vec<String> = files.flat_map(|(_, xml)| ids_in(str::from_utf8(&xml).unwrap())).collect();
    ids.sort();
    ids
}
