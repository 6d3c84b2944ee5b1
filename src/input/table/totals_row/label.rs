//! The words with which spreadsheets label a row of totals.

/// In lower case.
const LABELS: [&str; 54] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "sum total",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtbetrag",
    "gesamtergebnis",
    "ergebnis",
    "insgesamt",
    "total général",
    "somme",
    "total general",
    "suma",
    "total geral",
    "totale",
    "totaal",
    "eindtotaal",
    "totalt",
    "summa",
    "i alt",
    "yhteensä",
    "razem",
    "celkem",
    "spolu",
    "összesen",
    "ukupno",
    "skupaj",
    "kokku",
    "toplam",
    "genel toplam",
    "jumlah",
    "σύνολο",
    "итого",
    "всего",
    "разом",
    "总计",
    "總計",
    "合計",
    "合计",
    "합계",
    "subtotal",
    "subtotals",
    "sub-total",
    "sub total",
    "zwischensumme",
    "sous-total",
    "subtotale",
    "subtotaal",
    "delsumma",
    "小計",
    "小计",
];
/// The first two bytes of each label.
const LABEL_STARTS: [[u8; 2]; LABELS.len()] = {
    let (mut starts, mut index) = ([[0; 2]; LABELS.len()], 0);
    while index < LABELS.len() {
        starts[index] = [LABELS[index].as_bytes()[0], LABELS[index].as_bytes()[1]];
        index += 1;
    }
    starts
};
const LONGEST_CELL: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    /// The whole cell is a label, such as `Total` or `Summe:`.
    Whole,
    /// The first or last word is a label, as in `Total EUR` and `North total`, but also in the firm `Total Energies`.
    Partial,
    Blank,
}

impl Label {
    /// `None` for a blank cell too, since only the rest of its row can make that a label.
    #[inline]
    pub(super) fn of(cell: &str) -> Option<Self> {
        if cell.len() > LONGEST_CELL || is_code(cell.as_bytes()) {
            return None;
        }
        let text = cell.trim_matches(|character: char| !character.is_alphanumeric());
        let mut words = text.split(|character: char| !character.is_alphanumeric());
        let has_word = words.next().is_some_and(is_listed) || words.next_back().is_some_and(is_listed);
        if is_listed(text) { Some(Self::Whole) } else { has_word.then_some(Self::Partial) }
    }
}

/// Whether a word is one with which totals are labelled.
pub(in crate::input::table) fn is_label(word: &str) -> bool {
    Label::of(word) == Some(Label::Whole)
}

/// Whether it is a number, or a code such as `ORD-0017` whose first word cannot be a label. Most first columns hold these.
#[inline]
fn is_code(cell: &[u8]) -> bool {
    let may_be_label = |start: &[u8; 2]| {
        LABEL_STARTS.iter().fold(false, |found, known| found | (*known == start.map(|byte| byte.to_ascii_lowercase())))
    };
    cell.last().is_some_and(u8::is_ascii_digit)
        && match cell.first_chunk::<2>() {
            Some(start) if start[0].is_ascii_alphanumeric() && start[1].is_ascii() => !may_be_label(start),
            _ => false,
        }
}

#[inline]
fn is_listed(text: &str) -> bool {
    if text.len() < 3 || text.ends_with(|last: char| last.is_ascii_digit()) {
        false
    } else if text.is_ascii() {
        LABELS.iter().any(|label| label.eq_ignore_ascii_case(text))
    } else {
        LABELS.contains(&crate::input::table::header::folded(text).as_str())
    }
}
