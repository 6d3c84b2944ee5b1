//! The `when` of a saved check: an expression on the root element, which picks documents by their content.
//!
//! No more of a document is held than the answer needs. That is the root's start tag, then the elements that the
//! expression names, and only at last the whole of it.

use std::borrow::Cow;

use crate::input::xml::{self, Records, XmlFile};
use crate::model::message::Message;
use crate::model::{Name, NodeId, Symbol, Tree};
use crate::xpath::{
    Dialect, Env, EvalError, Expression, Focus, LocationPath, NodeTest, Now, Space, StaticContext, SyntaxError,
};

/// Stands for a prefix that neither the flow nor the document declares. No name is in it.
const NO_SUCH_NAMESPACE: &str = "urn:xmlgate:undeclared";

pub(crate) struct Condition {
    expression: Expression,
    /// The name tests of all its steps.
    tests: Vec<NodeTest>,
    namespaces: Vec<(String, String)>,
    params: Vec<(String, String)>,
    now: Now,
}

/// What a condition says of a document.
pub(crate) enum Answer {
    Yes,
    /// With the prefixes of the expression that nothing declares, which may be the reason.
    No(Vec<String>),
    /// The expression fails on the data.
    Failed(Message),
    /// The document is not well-formed.
    Unknown,
}

impl Condition {
    pub(crate) fn compile(
        text: &str,
        namespaces: Vec<(String, String)>,
        params: Vec<(String, String)>,
        now: Now,
    ) -> Result<Self, SyntaxError> {
        let expression = compile(text, &namespaces, &params)?;
        let mut tests = Vec::new();
        add_tests(&expression.paths(), &mut tests);
        Ok(Self { expression, tests, namespaces, params, now })
    }

    /// The answer of each condition. They share each reading of the file.
    pub(crate) fn answers(conditions: &[&Self], file: &XmlFile) -> Vec<Answer> {
        let is_left_out = |tree: &Tree, element: NodeId| {
            let local = Some(tree.name(element).local());
            let is_named = conditions.iter().flat_map(|condition| &condition.tests).any(|test| test.local == local);
            !is_named && tree.parent(element) != Some(NodeId::DOCUMENT)
        };
        let without = |is_left_out: xml::ElementTest<'_>| {
            let (envelope, read) = xml::read_envelope(file, is_left_out, Records::UNUSED);
            read.ok().map(|()| envelope.tree)
        };
        let readings: [&dyn Fn() -> Option<Tree>; 3] =
            [&|| start_tag(file), &|| without(&is_left_out), &|| without(&|_, _| false)];
        let mut answers: Vec<Option<Answer>> = conditions.iter().map(|_| None).collect();
        for read in readings {
            if answers.iter().all(Option::is_some) {
                break;
            }
            let Some(tree) = read() else { break };
            for (condition, answer) in conditions.iter().zip(&mut answers).filter(|(_, answer)| answer.is_none()) {
                *answer = condition.answer(&tree);
            }
        }
        answers.into_iter().map(|answer| answer.unwrap_or(Answer::Unknown)).collect()
    }

    /// None if it needs a part of the document that the tree lacks.
    fn answer(&self, tree: &Tree) -> Option<Answer> {
        let root = tree.root_element()?;
        // The white space around the elements that are left out is not kept.
        if self.expression.sees_text_nodes() && tree.has_placeholders(root) {
            return None;
        }
        let undeclared = self.undeclared_prefixes(tree, root);
        let expression =
            if undeclared.is_empty() { Cow::Borrowed(&self.expression) } else { self.binding(&undeclared) };
        match expression.test(&Env::new(tree, self.now), &Focus::node(root)) {
            Ok(true) => Some(Answer::Yes),
            Ok(false) => Some(Answer::No(undeclared)),
            Err(EvalError::OutOfReach) => None,
            Err(error) => Some(Answer::Failed(error.into_message())),
        }
    }

    fn undeclared_prefixes(&self, tree: &Tree, root: NodeId) -> Vec<String> {
        let of_root = |test: &NodeTest| if let Space::OfRootPrefix(prefix) = test.space { Some(prefix) } else { None };
        let prefixes = self.tests.iter().filter_map(of_root).map(Symbol::as_str);
        prefixes.filter(|prefix| tree.namespace_of(root, prefix).is_none()).map(str::to_owned).collect()
    }

    /// Documents of another kind lack the prefixes of this one. That is no error: its names just match nothing there.
    fn binding(&self, undeclared: &[String]) -> Cow<'_, Expression> {
        let mut namespaces = self.namespaces.clone();
        namespaces.extend(undeclared.iter().map(|prefix| (prefix.clone(), NO_SUCH_NAMESPACE.to_owned())));
        let expression = compile(self.expression.text(), &namespaces, &self.params);
        Cow::Owned(expression.expect("it compiled with fewer prefixes"))
    }
}

fn compile(
    text: &str,
    namespaces: &[(String, String)],
    params: &[(String, String)],
) -> Result<Expression, SyntaxError> {
    let params = params.iter().map(|(name, value)| (name, value));
    Expression::compile(text, &mut StaticContext::new(Dialect::Gate).with_namespaces(namespaces).with_params(params))
}

fn add_tests(paths: &[LocationPath], tests: &mut Vec<NodeTest>) {
    for step in paths.iter().flat_map(|path| &path.steps) {
        tests.push(step.test);
        add_tests(&step.nested, tests);
    }
}

/// The root element, with a placeholder for all that it holds.
fn start_tag(file: &XmlFile) -> Option<Tree> {
    let mut tree = xml::read_root(file);
    tree.root_element()?;
    tree.add_placeholder(Name::NONE, 0..0);
    tree.close();
    Some(tree)
}
