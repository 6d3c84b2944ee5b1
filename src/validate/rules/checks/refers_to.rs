//! `refers-to`: the value is that of a node that a path matches, anywhere in the document. The pipeline decides it.

use crate::model::{KeyRole, NodeId, OutOfReach};
use crate::validate::rules::rule_run::{RuleRun, Value};
use crate::validate::rules::selector::Selected;
use crate::xpath::Item;

pub(in crate::validate::rules) struct RefersTo {
    /// The selector of the path.
    pub targets: usize,
    pub constraint: u32,
}

impl RefersTo {
    pub(in crate::validate::rules) fn add_references<'a>(
        &self,
        run: &mut RuleRun<'_, 'a>,
        values: &[Value<'_, 'a>],
    ) -> Result<(), OutOfReach> {
        values.iter().try_for_each(|value| run.add_key(value, KeyRole::Reference, self.constraint, NodeId::DOCUMENT))
    }

    pub(in crate::validate::rules) fn add_targets(
        &self,
        run: &mut RuleRun<'_, '_>,
        targets: &[Selected],
    ) -> Result<(), OutOfReach> {
        for (node, error) in targets {
            run.enter(*node);
            let item = &Item::Node(*node);
            match error.clone().map_or_else(|| item.text(run.tree()), Err) {
                Ok(text) if text.trim_ascii_start().is_empty() => {}
                Ok(text) => run.add_key(&Value { item, text }, KeyRole::Target, self.constraint, NodeId::DOCUMENT)?,
                Err(error) => run.report_error(error, run.rules.selectors[self.targets].text())?,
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
