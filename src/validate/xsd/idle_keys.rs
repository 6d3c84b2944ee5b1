//! Words the warning about identity constraints that check nothing.

use super::load::Assembly;
use super::model::{Model, Sites};
use crate::model::finding::{Finding, Severity};
use crate::model::wording::listed;

/// A schema that has this mistake usually has it in every key, so one warning stands for all.
pub(super) fn warning(assembly: &Assembly<'_>, sites: &Sites<'_>, model: &Model) -> Option<Finding> {
    let idle = model.idle_selectors();
    let (first, others) = idle.split_first()?;
    let site = sites.of_identity(first.identity);
    let identity = &model.identities[first.identity];
    let selector = site.node.children().find(|child| child.tag_name().name() == "selector");
    let mut message = format!(
        "the selector {} of xs:{} {} can match no element, so it checks nothing; {}",
        selector.and_then(|selector| selector.attribute("xpath")).unwrap_or_default().trim(),
        site.tag(),
        identity.name,
        if first.has_wrong_namespace {
            "give its names the prefix of their namespace, since a default namespace does not count in a selector"
        } else {
            "check its spelling"
        }
    );
    if !others.is_empty() {
        message += &format!("; likewise {}", listed(others.iter().map(|other| &model.identities[other.identity].name)));
    }
    let file = assembly.parts[site.part].file;
    Some(Finding {
        severity: Severity::Warning,
        rule: "xsd".to_owned(),
        file: file.path.display().to_string(),
        line: Some(file.xml.text_pos_at(site.node.range().start).row.into()),
        message,
        ..Finding::default()
    })
}
