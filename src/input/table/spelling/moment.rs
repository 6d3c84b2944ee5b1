//! Infers which form a column's dates and times have, and whether the day or the month comes first.

use super::{Ambiguity, ColumnType, is_conclusive};
use crate::input::table::first_run::FirstRun;
use crate::model::message::message;
use crate::model::reasons::{PLAIN_DATE, misspelled};
use crate::xpath::calendar::{Date, Form, Moment, is_plain, is_real_plain_date, scan, time_format};

/// The cells of one form, and what they say about the order of day and month.
struct Counts<'a> {
    form: Form,
    count: u64,
    day_first: u64,
    month_first: u64,
    /// The first cell that reads both ways, and its row.
    ambiguous: Option<(u32, &'a str)>,
}

impl<'a> Counts<'a> {
    fn new(form: Form) -> Self {
        Self { form, count: 0, day_first: 0, month_first: 0, ambiguous: None }
    }

    fn add(&mut self, row: u32, value: &'a str, date: Option<Date>) {
        let (Form::YearLast(_), Some(date)) = (self.form, date) else {
            // Eight digits are a date only if they make one.
            self.count += u64::from(self.form != Form::Compact || date.is_some_and(Date::is_real));
            return;
        };
        self.count += 1;
        match (date.is_real(), date.swapped().is_real()) {
            (true, false) => self.day_first += 1,
            (false, true) => self.month_first += 1,
            (true, true) if date.day != date.month => _ = self.ambiguous.get_or_insert((row, value)),
            _ => {}
        }
    }

    fn is_month_first(&self, first_run: Option<&FirstRun>) -> Result<bool, Ambiguity> {
        let days = self.day_first;
        let months = self.month_first;
        let (Form::YearLast(mark), Some((row, value))) = (self.form, self.ambiguous) else { return Ok(months > days) };
        // Wherever dates are written with points, the day comes first. A single typing error does not change that.
        let is_decided = match mark {
            '.' if months == 0 => true,
            '.' if months > days => months > 1 && is_conclusive(months, days),
            _ => is_conclusive(days.max(months), days.min(months)),
        };
        // Dates in the wrong order were rejected, so in a reject file they can be the majority.
        let other_order = if months > days { format!("31{mark}12{mark}2026") } else { format!("12{mark}31{mark}2026") };
        let may_differ = first_run.is_some_and(|first_run| days.min(months) > 0 || first_run.asked_for(&other_order));
        if is_decided && !may_differ {
            return Ok(months > days);
        }
        let time = time_format(value);
        let both = if days > 0 && months > 0 { ", and the column has both" } else { "" };
        let question = message!(
            "day first or month first{}; set `format: \"%d{}%m{}%Y{}\"` or \
             `format: \"%m{}%d{}%Y{}\"` for the column",
            both,
            mark,
            mark,
            time,
            mark,
            mark,
            time
        );
        Err(Ambiguity { row, question })
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct MomentSpelling {
    kind: ColumnType,
    form: Form,
    is_month_first: bool,
    /// XML's spelling is read beside `form`.
    takes_plain: bool,
}

impl MomentSpelling {
    pub(super) fn plain(kind: ColumnType) -> Self {
        Self { kind, form: Form::Plain, is_month_first: false, takes_plain: false }
    }

    /// The form that most cells have.
    pub(super) fn infer<'a>(
        kind: ColumnType,
        cells: impl Iterator<Item = (u32, &'a str)>,
        first_run: Option<&FirstRun>,
    ) -> Result<Self, Ambiguity> {
        // A reject file has stored dates in XML's spelling, which says nothing of how the typed ones are spelled.
        let takes_plain =
            kind != ColumnType::Time && first_run.is_some_and(|first_run| !first_run.asked_for_plain_date);
        let mut plain = 0;
        let mut others = Vec::<Counts>::new();
        for (row, value) in cells {
            if is_plain(kind.atomic_type(), value) {
                plain += u64::from(!takes_plain);
            } else if let Some((form, moment)) = scan(kind.atomic_type(), value) {
                let known = others.iter().position(|counts| counts.form == form).unwrap_or_else(|| {
                    others.push(Counts::new(form));
                    others.len() - 1
                });
                others[known].add(row, value, moment.date);
            }
        }
        // A tie goes to the form that reads the plain cells too.
        let beats_plain =
            |best: &&Counts| best.count + u64::from(matches!(best.form, Form::Clock | Form::YearFirst('-'))) > plain;
        match others.iter().rev().max_by_key(|counts| counts.count).filter(beats_plain) {
            Some(best) => {
                Ok(Self { kind, form: best.form, is_month_first: best.is_month_first(first_run)?, takes_plain })
            }
            None => Ok(Self::plain(kind)),
        }
    }

    fn example(self) -> String {
        let date = match self.form {
            _ if self.kind == ColumnType::Time => {
                return if self.form == Form::Plain { "23:59:00" } else { "23:59" }.into();
            }
            Form::Plain | Form::Clock => PLAIN_DATE.to_owned(),
            Form::YearFirst(mark) => format!("2026{mark}12{mark}31"),
            Form::YearLast(mark) if self.is_month_first => format!("12{mark}31{mark}2026"),
            Form::YearLast(mark) => format!("31{mark}12{mark}2026"),
            Form::Compact => "20261231".to_owned(),
            Form::MonthName => "31 Dec 2026".to_owned(),
        };
        date + match (self.kind, self.form) {
            (ColumnType::DateTime, Form::Plain) => "T23:59:00",
            (ColumnType::DateTime, _) => " 23:59:00",
            (_, Form::YearFirst('-')) => " 00:00:00",
            _ => "",
        }
    }

    pub(super) fn describe(self) -> Option<String> {
        let plural = if self.kind == ColumnType::Time { "times" } else { "dates" };
        (self.form != Form::Plain).then(|| format!("{plural} written like {}", self.example()))
    }

    pub(super) fn convert(self, value: &str, out: &mut String) -> Result<(), String> {
        if self.form == Form::Plain && self.kind == ColumnType::Date && is_real_plain_date(value) {
            out.push_str(value);
            return Ok(());
        }
        if self.takes_plain && is_plain(self.kind.atomic_type(), value) {
            return Self::plain(self.kind).convert(value, out);
        }
        let fits = |&(form, _): &(Form, Moment)| {
            form == self.form || self.form == Form::Plain && is_plain(self.kind.atomic_type(), value)
        };
        let Some((_, mut moment)) = scan(self.kind.atomic_type(), value).filter(fits) else {
            return Err(self.reason(value));
        };
        if self.is_month_first {
            moment.date = moment.date.map(Date::swapped);
        }
        if matches!(self.form, Form::YearLast(_))
            && moment.date.is_some_and(|date| !date.is_real() && date.swapped().is_real())
        {
            return Err(self.reason(value));
        }
        moment.write(self.kind.atomic_type(), out)
    }

    #[cold]
    fn reason(self, value: &str) -> String {
        let parts: Vec<&str> = value.split(' ').next().unwrap_or_default().split(['.', '/', '-']).collect();
        let has_short_year = matches!(parts[..], [first, _, last] if first.len() <= 2 && last.len() == 2);
        let advice = if has_short_year { "; a year of two digits needs a `format`, with %y" } else { "" };
        misspelled(self.kind.noun(), &self.example()) + advice
    }
}
