//! Numbering the labels of the columns that share one set of groups.

use rustc_hash::FxHashMap;
use stan_diagnostics::{Diagnostic, Severity};
use unicode_normalization::UnicodeNormalization;

use crate::cells::{self, Cell};
use crate::codes::TABLE_LEVELS;
use crate::columns::Column;
use crate::indices::Need;
use crate::{Outcome, Table, listed, quoted};

/// Beyond this, neighbouring whole numbers are the same `f64`.
const LARGEST_EXACT: f64 = 9e15;

/// A column of labels, with what it takes to point at its cells.
#[derive(Clone, Copy)]
pub struct LabelColumn<'a> {
    pub column: &'a Column,
    pub table: &'a Table,
    pub starts: &'a [u32],
}

/// What is known of the groups before their labels are looked at.
pub struct Groups<'a> {
    /// A variable that indexes them.
    pub variable: &'a str,
    /// The name of their number.
    pub size: Option<&'a str>,
    pub count: Option<usize>,
    pub levels: Option<Vec<String>>,
    pub is_fitted: bool,
    pub need: Option<Need>,
}

/// The levels in order, unless numbers are taken as they are.
pub struct Numbering {
    pub levels: Option<Vec<String>>,
    positions: FxHashMap<String, usize>,
}

fn number(label: &str) -> Option<f64> {
    let is_numeral = label.ends_with(|letter: char| letter.is_ascii_digit());
    match cells::read(label) {
        Cell::Plain(x) | Cell::Point(x) | Cell::Comma(x)
            if is_numeral && x.abs() < LARGEST_EXACT =>
        {
            Some(x)
        }
        _ => None,
    }
}

/// `7`, `007` and `7.0` are one label, and so are the two ways in which Unicode writes `é`.
fn canonical(label: &str) -> String {
    number(label)
        .filter(|x| x.fract() == 0.0)
        .map_or_else(|| label.nfc().collect(), |x| x.to_string())
}

/// What labels are sorted by. Two that share it may be one label, typed twice.
fn sorting_key(label: &str) -> String {
    let letters = label.trim_end_matches('.').nfkd().flat_map(char::to_lowercase);
    letters.filter(|letter| !letter.is_control()).collect()
}

impl LabelColumn<'_> {
    /// An error on the first cell whose label is wrong, if any is.
    fn refuse(&self, is_wrong: impl Fn(&str) -> bool, problem: &str, help: &str) -> Outcome<()> {
        let Some(label) = self.column.labels.iter().position(|label| is_wrong(label)) else {
            return Ok(());
        };
        let row = self.column.numbers.iter().position(|&each| each == label as f64).unwrap_or(0);
        let error = self.column.error_at(&TABLE_LEVELS, (self.table, self.starts[row]), problem);
        Err(Box::new(error.with_help(help)))
    }
}

impl Groups<'_> {
    pub fn number(
        self,
        columns: &[LabelColumn],
        findings: &mut Vec<Diagnostic>,
    ) -> Outcome<Numbering> {
        let refuse = |is_wrong: &dyn Fn(&str) -> bool, problem: &str, help: &str| {
            columns.iter().try_for_each(|column| column.refuse(is_wrong, problem, help))
        };
        let help = "save the table as \"CSV UTF-8\" or as .xlsx";
        refuse(&|label| label.contains('\u{fffd}'), ", which is not UTF-8 text", help)?;
        if let Some(levels) = self.levels {
            let help = format!("the levels are {}", listed(levels.iter().map(String::as_str)));
            let numbering = Numbering::of(levels);
            let problem = match self.is_fitted {
                true => ", which the fitted data did not have",
                false => ", which is not among its levels in stan-ls.toml",
            };
            refuse(&|label| !numbering.positions.contains_key(&canonical(label)), problem, &help)?;
            return Ok(numbering);
        }

        let labels = columns.iter().flat_map(|each| &each.column.labels);
        let mut levels: Vec<String> = labels.map(|label| canonical(label)).collect();
        let numbers: Option<Vec<f64>> = levels.iter().map(|level| number(level)).collect();
        let help = format!(
            "give every level in order in stan-ls.toml, as `levels.{} = [\"…\", \"…\"]`",
            self.variable
        );
        let because = |error: Box<Diagnostic>| match self.need {
            Some(Need::Order(place)) => {
                Box::new(error.with_related(place, "the order matters here"))
            }
            Some(Need::Values(place)) => {
                Box::new(error.with_related(place, "the numbers matter here"))
            }
            None => error,
        };
        if let Some(mut numbers) = numbers {
            let is_fraction = |label: &str| number(label).is_some_and(|x| x.fract() != 0.0);
            refuse(&is_fraction, ", but an index must be a whole number or a name", &help)?;
            if self.count.is_some() {
                return Ok(Numbering { levels: None, positions: FxHashMap::default() });
            }
            numbers.sort_by(f64::total_cmp);
            numbers.dedup();
            let first = match self.need {
                Some(Need::Values(_)) => 1.0,
                _ => numbers.first().copied().unwrap_or(1.0),
            };
            let expected = (0..).map(|steps| first + f64::from(steps));
            let gap = numbers.iter().zip(expected).find(|(found, expected)| *found != expected);
            if let Some((&found, expected)) = gap.filter(|_| self.need.is_some()) {
                let problem = match found > expected {
                    true => format!(
                        ", but no row has {expected}, and renumbering would change the model"
                    ),
                    false => ", but an index starts at 1, and renumbering would change the model"
                        .to_owned(),
                };
                let or_size = self
                    .size
                    .map(|size| format!(", or take the numbers as they are with `--set {size}=…`"));
                let help = help + &or_size.unwrap_or_default();
                refuse(&|label| number(label) == Some(found), &problem, &help).map_err(because)?;
            }
            return Ok(Numbering::of(numbers.iter().map(f64::to_string).collect()));
        }

        let is_text = |label: &str| number(label).is_none();
        let is_numbered =
            |each: &LabelColumn| !each.column.labels.iter().any(|label| is_text(label));
        let is_named = |each: &LabelColumn| each.column.labels.iter().all(|label| is_text(label));
        if let Some(numbered) =
            columns.iter().find(|each| is_numbered(each) && columns.iter().any(is_named))
        {
            let problem = ", but another column gives the same groups by name";
            numbered.refuse(|_| true, problem, "use the names, or the numbers, in both")?;
        }
        if self.need.is_some() {
            let problem =
                ", but the order of its labels matters, and sorting may give the wrong one";
            refuse(&is_text, problem, &help).map_err(because)?;
        }
        levels.sort_by_cached_key(|level| (sorting_key(level), level.clone()));
        levels.dedup();
        if let Some(count) = self.count.filter(|&count| count != levels.len()) {
            let problem =
                format!(", one of {} labels, but the model has {count} groups", levels.len());
            refuse(&is_text, &problem, &help)?;
        }
        let mut doubt = |label: &str, problem: &str, help| {
            let found = refuse(&|written| canonical(written) == label, problem, help).err();
            findings
                .extend(found.map(|found| Diagnostic { severity: Severity::Warning, ..*found }));
        };
        if let Some(pair) =
            levels.windows(2).find(|pair| sorting_key(&pair[0]) == sorting_key(&pair[1]))
        {
            let problem = format!(", which is counted apart from {}", quoted(&pair[0]));
            doubt(&pair[1], &problem, "if they are one group, spell them alike");
        }
        let words: Vec<&String> = levels.iter().filter(|level| is_text(level)).collect();
        if let ([only], 4..) = (&words[..], levels.len()) {
            let help = "if it marks a missing value, write `NA`; if it is a group, list the `levels` in stan-ls.toml";
            doubt(only, ", the only label that is no number", help);
        }
        Ok(Numbering::of(levels))
    }
}

impl Numbering {
    fn of(levels: Vec<String>) -> Numbering {
        let positions = levels.iter().map(|level| canonical(level)).zip(0..).collect();
        Numbering { levels: Some(levels), positions }
    }

    /// Each row's number, where the first level has `first`.
    pub fn apply(&self, column: &Column, first: i32) -> Vec<f64> {
        let numbered = |label: &String| match self.positions.get(&canonical(label)) {
            Some(&position) => position as f64 + f64::from(first),
            None => number(label).unwrap_or(f64::NAN),
        };
        let numbers: Vec<f64> = column.labels.iter().map(numbered).collect();
        column.numbers.iter().map(|&label| numbers[label as usize]).collect()
    }
}
