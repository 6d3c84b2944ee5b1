//! `xmlgate schema`.

use xmlgate::Error;

use super::output::print_text;

const EXAMPLES: &str = "\
Examples:
  xmlgate schema flow > flow.schema.json
  xmlgate schema rules > rules.schema.json

An editor with the YAML language server then completes and checks a file that starts with
  # yaml-language-server: $schema=flow.schema.json";

/// Prints the JSON Schema of a flow or a rules file, for editors
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Schema {
    /// The kind of file
    kind: Kind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// A flow, or xmlgate.yaml
    Flow,
    /// A rules file
    Rules,
}

impl Schema {
    pub(super) fn execute(self) -> Result<bool, Error> {
        let schema = match self.kind {
            Kind::Flow => xmlgate::flow_schema(),
            Kind::Rules => xmlgate::rules_schema(),
        };
        print_text(&schema).map(|()| true)
    }
}
