//! `stan-ls explain`: what a diagnostic's code means.

use stan_diagnostics::Group;
use stan_project::{Selector, catalogue};

use crate::outcome::{Outcome, Verdict};
use crate::terminal::emit;

#[derive(clap::Args)]
pub struct Arguments {
    /// A code such as `integer-division`, or a group to list [default: list all]
    #[arg(value_name = "CODE-OR-GROUP")]
    selector: Option<Selector>,
    /// Print every explanation as one Markdown page
    #[arg(long, conflicts_with = "selector")]
    markdown: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    emit(match arguments.selector {
        Some(Selector::Code(code)) => {
            let (name, group) = (code.name, code.group.name());
            format!("{name} ({group})\n\n{}\n\n{}\n", code.summary, code.explanation.trim())
        }
        Some(Selector::Group(group)) => listing(group),
        None if arguments.markdown => catalogue::manual(),
        None => Group::ALL.map(listing).join("\n"),
    })?;
    Ok(Verdict::Passed)
}

fn listing(group: Group) -> String {
    let width = catalogue::codes().map(|code| code.name.len()).max().unwrap_or(0);
    let mut listing = format!("{}: {}\n", group.name(), catalogue::describe(group));
    for code in catalogue::codes_in(group) {
        listing += &format!("  {:width$}  {}\n", code.name, code.summary);
    }
    listing
}
