//! `refers-to`: the value is that of a node that a path matches, anywhere in the document. The pipeline decides it.

use crate::model::{KeyRole, NodeId, OutOfReach};
use crate::validate::rules::selector::Selected;
use crate::validate::rules::trial::{Trial, Value};
use crate::xpath::Item;

pub(in crate::validate::rules) struct RefersTo {
    /// The selector of the path.
    pub targets: usize,
    pub constraint: u32,
}

impl RefersTo {
    pub(in crate::validate::rules) fn note_references<'a>(
        &self,
        trial: &mut Trial<'_, 'a>,
        values: &[Value<'_, 'a>],
    ) -> Result<(), OutOfReach> {
        values.iter().try_for_each(|value| trial.note_key(value, KeyRole::Reference, self.constraint, NodeId::DOCUMENT))
    }

    pub(in crate::validate::rules) fn note_targets(
        &self,
        trial: &mut Trial<'_, '_>,
        targets: &[Selected],
    ) -> Result<(), OutOfReach> {
        for (node, error) in targets {
            trial.enter(*node);
            let item = &Item::Node(*node);
            match error.clone().map_or_else(|| item.text(trial.tree()), Err) {
                Ok(text) if text.trim_ascii_start().is_empty() => {}
                Ok(text) => {
                    trial.note_key(&Value { item, text }, KeyRole::Target, self.constraint, NodeId::DOCUMENT)?
                }
                Err(error) => trial.report_error(error, trial.rules.selectors[self.targets].text())?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::validate::rules::testing::keys;

    #[test]
    fn targets_are_noted_in_records_and_in_the_envelope_whatever_when_says() {
        let rules = "record: /r/e\nrules: [{field: '@boss', refers-to: '/r/*/@id', when: \"@id != '3'\"}]";
        let xml = "<r><owner id='0'/><e id='1' boss='0'/><e id='' boss=' '/><e id='3' boss='9'/></r>";
        assert_eq!(keys(rules, xml), ["Reference 0 in /", "Target 1 in /", "Target 3 in /", "Target 0 in /"]);
    }
}
