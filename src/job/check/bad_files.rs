//! Lets `max-rejects` allow a few bad files among the many that are loaded into the same tables.

use super::checked::Checked;
use crate::job::tolerance::Tolerance;
use crate::model::outcome::Input;
use crate::model::wording::listed;

/// Passes the files that failed and gave no row, if their rejects together are within the limit. A share is then one
/// of the records of all files, skipped ones included, so that a second load with `once` ends as the first did. Returns the remark that names them.
pub(super) fn tolerate(checked: &mut [Checked], tolerance: Tolerance) -> Option<String> {
    let is_bad =
        |file: &Checked| !file.input.passed && file.input.valid + file.input.skipped == 0 && file.unchecked.is_none();
    let (bad, others): (Vec<_>, Vec<_>) = checked.iter_mut().partition(|file| is_bad(file));
    let has_good = others.iter().any(|file| file.input.valid + file.input.skipped > 0);
    let all = Input {
        // A file in which nothing could be found has no rejects of its own to count.
        rejected: bad.iter().map(|file| file.input.rejected.max(1)).sum(),
        valid: others.iter().map(|file| file.input.read()).sum(),
        ..Input::default()
    };
    if bad.is_empty() || !has_good || !tolerance.allows(&all) {
        return None;
    }
    let names = listed(bad.iter().map(|file| &file.input.file));
    for file in bad {
        file.input.passed = true;
    }
    Some(format!("no rows come from {names}, which max-rejects allows"))
}
