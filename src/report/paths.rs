//! Paths as a CI system wants them: relative to the checkout, so that it can link a finding to its file.

use std::cell::RefCell;
use std::env;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

/// Where GitHub Actions and GitLab CI say that the checkout is.
const CHECKOUT_VARIABLES: [&str; 2] = ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"];

pub(super) struct Checkout {
    root: PathBuf,
    working_folder: PathBuf,
    /// The last file and its relative path, since findings come file by file.
    last: RefCell<Option<(String, Rc<str>)>>,
}

impl Checkout {
    /// The checkout that contains the working folder, or else the working folder itself.
    pub(super) fn current() -> Self {
        let working_folder = env::current_dir().unwrap_or_default();
        let mut roots = CHECKOUT_VARIABLES.iter().filter_map(|name| Path::new(&env::var_os(name)?).canonicalize().ok());
        let root = roots.find(|root| working_folder.starts_with(root)).unwrap_or_else(|| working_folder.clone());
        Self { root, working_folder, last: RefCell::default() }
    }

    pub(super) fn relative(&self, file: &str) -> Rc<str> {
        let mut last = self.last.borrow_mut();
        last.take_if(|(known, _)| known != file);
        Rc::clone(&last.get_or_insert_with(|| (file.to_owned(), self.compute_relative(file).into())).1)
    }

    fn compute_relative(&self, file: &str) -> String {
        if file == "-" || file.contains("://") {
            return file.to_owned();
        }
        let whole = without_dots(&self.working_folder.join(file));
        let shared = whole.components().zip(self.root.components()).take_while(|(a, b)| a == b).count();
        let up = self.root.components().skip(shared).map(|_| Component::ParentDir);
        up.chain(whole.components().skip(shared)).collect::<PathBuf>().display().to_string()
    }
}

/// An absolute path without `.` and `..`, worked out without asking the file system.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = whole.pop(),
            other => whole.push(other),
        }
    }
    whole
}
