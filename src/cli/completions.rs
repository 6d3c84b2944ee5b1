//! `xmlgate completions`.

use clap::CommandFactory;
use clap_complete::Shell;
use xmlgate::Error;

use super::Arguments;
use super::output::print_text;

const EXAMPLES: &str = "\
Examples:
  xmlgate completions bash > ~/.local/share/bash-completion/completions/xmlgate
  xmlgate completions zsh > ~/.zfunc/_xmlgate
  xmlgate completions fish > ~/.config/fish/completions/xmlgate.fish";

/// Prints a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(super) fn execute(self) -> Result<bool, Error> {
        // The generator panics when it cannot write, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "xmlgate", &mut script);
        print_text(&String::from_utf8_lossy(&script)).map(|()| true)
    }
}
