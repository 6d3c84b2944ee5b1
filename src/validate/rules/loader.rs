//! Compiles the expressions of one rules file, and says where its mistakes are.

use std::path::Path;

use super::formula::{Formula, MessageTemplate};
use super::selector::Selector;
use super::totals::{OnFailure, RuleTotal};
use super::{Rules, Written};
use crate::error::{Error, Mistake};
use crate::xpath::{Expression, Pattern, StaticContext, SyntaxError, TextTemplate};
use crate::yaml::Located;

/// Adds one file to the rules.
pub(super) struct Loader<'l> {
    pub file: &'l Path,
    pub names: StaticContext<'static>,
    /// Earlier selectors are of other files, where a prefix may mean something else.
    first_selector: usize,
    pub rules: &'l mut Rules,
}

impl<'l> Loader<'l> {
    pub(super) fn new(file: &'l Path, names: StaticContext<'static>, rules: &'l mut Rules) -> Self {
        Self { file, names, first_selector: rules.selectors.len(), rules }
    }

    pub(super) fn selector(&mut self, key: &str, text: &Located<String>) -> Result<usize, Error> {
        let is_same = |selector: &Selector| selector.pattern.value.text() == text.trim();
        if let Some(known) = self.rules.selectors[self.first_selector..].iter().position(is_same) {
            return Ok(self.first_selector + known);
        }
        let pattern = self.compiled(key, text, Pattern::compile)?;
        self.rules.selectors.push(Selector::new(pattern));
        Ok(self.rules.selectors.len() - 1)
    }

    pub(super) fn message(&mut self, text: &Located<String>) -> Result<MessageTemplate, Error> {
        let template = self.compiled("message", text, TextTemplate::compile)?.value;
        Ok(MessageTemplate::new(&template, |expression| {
            self.with_totals(expression.clone(), text.line, OnFailure::Ignore)
        }))
    }

    pub(super) fn expression(&mut self, key: &str, text: &Located<String>) -> Result<Expression, Error> {
        Ok(self.compiled(key, text, Expression::compile)?.value)
    }

    pub(super) fn formula(
        &mut self,
        key: &str,
        text: &Located<String>,
        on_failure: OnFailure,
    ) -> Result<Formula, Error> {
        let expression = self.expression(key, text)?;
        Ok(self.with_totals(expression, text.line, on_failure))
    }

    /// Gives each total of the expression a column of partial aggregates, for the rule that is being compiled.
    pub(super) fn with_totals(&mut self, expression: Expression, line: u64, on_failure: OnFailure) -> Formula {
        let (rule, first_total) = (self.rules.rules.len(), self.rules.totals.len());
        let within = || expression.text().to_owned();
        let totals = expression.totals().iter().map(|total| RuleTotal {
            rule,
            total: total.clone(),
            within: within(),
            on_failure,
        });
        self.rules.totals.extend(totals);
        Formula { expression, line, first_total }
    }

    pub(super) fn compiled<T>(
        &mut self,
        key: &str,
        text: &Located<String>,
        compile: impl FnOnce(&str, &mut StaticContext<'static>) -> Result<T, SyntaxError>,
    ) -> Result<Written<T>, Error> {
        match compile(text, &mut self.names) {
            Ok(value) => Ok(Written { value, file: self.file.to_owned(), line: text.line }),
            Err(error) => {
                let lines_before =
                    text.trim_end().get(..error.offset).unwrap_or(text.trim_end()).matches('\n').count() as u64;
                Err(self.mistake(text.line + lines_before, format!("in {key}: {error}")))
            }
        }
    }

    pub(super) fn add_file_read(&mut self, file: &Path) {
        self.rules.files_read.push(file.to_owned());
    }

    pub(super) fn mistake(&self, line: u64, message: impl Into<String>) -> Error {
        Error::Rules(Mistake::at(self.file, line, message))
    }
}
