//! Makes a pass over a file that has neither records nor rules. Such a file can be cut between any two elements, so the
//! memory used does not grow with its size.

use super::decision::Decision;
use super::pass::Pass;
use super::positions::{FirstSiblings, complete_findings, other_findings};
use crate::engine::keys::Keys;
use crate::engine::ledger::Ledger;
use crate::engine::validation::{ContextLevel, Interruption, Target, ValidationWorker};
use crate::input::xml::{self, Anywhere, Chunk, Nodes, Workers};
use crate::libxml::Stop;
use crate::model::{NodeId, Numbering, OutOfReach, Tree};
use crate::validate::xsd::Schema;

pub(super) fn pass<'p>(pass: &mut Pass<'_, 'p>) -> Result<Decision, Interruption> {
    let &mut Pass { session, file, schema, .. } = pass;
    let checks = pass.validator.checks;
    let stays_whole = |tree: &Tree, element: NodeId| {
        schema.choose(checks, tree).is_some_and(|schema| schema.must_stay_whole(tree, element))
            || checks.grammars.must_stay_whole(tree, element)
    };
    let work = |validator: &mut ValidationWorker<'p>, chunk: &Chunk| {
        validator.chunk(target_of(chunk, schema.choose(checks, &chunk.tree)), chunk)
    };
    let workers =
        Workers { jobs: pass.validator.jobs, own: pass.validator, new: &|| ValidationWorker::new(checks), work: &work };
    let mut ledger = Ledger::default();
    let mut keys = None;
    let mut firsts = FirstSiblings::default();
    let mut cuts = Anywhere::new(&stays_whole, None, Nodes::Content);
    let read = xml::read_chunks(file, &mut cuts, workers, |validator, chunk, verdicts| {
        let verdicts = verdicts.map_err(|OutOfReach| Stop::Halted)?;
        session.advance(chunk.bytes_read);
        firsts.observe(chunk);
        ledger.add_all(verdicts.findings);
        for finding in validator.order_in_chunk(target_of(chunk, schema.get()), chunk) {
            ledger.add(finding);
        }
        keys.get_or_insert_with(|| Keys::new(checks.constraints(schema.get()))).claim(verdicts.uses, &mut ledger);
        Ok(())
    });
    let key_findings = match keys {
        Some(keys) if read.is_ok() => keys.finish_document(&mut ledger),
        _ => Vec::new(),
    };
    if let Err(stop) = read.and_then(|()| complete_findings(file, pass.validator.jobs, &key_findings, &[], &mut ledger))
    {
        return Decision::stopped(stop, file, 1);
    }
    firsts.number(other_findings(ledger.len(), &key_findings), &mut ledger);
    let decision = Decision::of_whole_file(ledger);
    Ok(match schema.wrong_root() {
        Some(finding) => decision.rejecting_all(finding),
        None => decision,
    })
}

fn target_of<'t, 'p>(chunk: &'t Chunk, schema: Option<&'p Schema>) -> Target<'t, 'p> {
    Target { tree: &chunk.tree, schema, context_level: ContextLevel::Ancestors, numbering: Numbering::All, document: 0 }
}
