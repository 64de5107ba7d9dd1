//! `stan-ls marginalize`: the program with its integer parameters summed out.

use std::path::PathBuf;

use stan_diagnostics::Diagnostic;
use stan_project::{Workspace, apply_edits, read_source};
use stan_typecheck::INTEGER_PARAMETER;

use crate::inputs::Includes;
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{complain, emit, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// The .stan file
    model: PathBuf,
    #[command(flatten)]
    includes: Includes,
}

pub fn run(arguments: Arguments) -> Outcome {
    let front = Workspace::new(arguments.includes.options()).analyse(&arguments.model)?.front;
    let path = arguments.model.display();
    if !read_source(&arguments.model)?.is_intact {
        return Err(Misuse::new(format!("{path} is not UTF-8, so its comments would be damaged")));
    }
    let blocks = |found: &&Diagnostic| found.is_error() && found.code != &INTEGER_PARAMETER;
    let mut errors: Vec<Diagnostic> = front.diagnostics.iter().filter(blocks).cloned().collect();
    if errors.is_empty() {
        match stan_rewrite::marginalize(&front.program, &front.sources, front.root).edits {
            Ok(edits) => {
                if edits.is_empty() {
                    remark(&format!("note: {path} has no integer parameter, so it is unchanged"));
                }
                let text = front.sources.get(front.root).map_or("", |source| &source.text);
                emit(apply_edits(text, &edits))?;
            }
            Err(refusal) => errors.push(*refusal),
        }
    }
    complain(&errors, &front.sources);
    Ok(Verdict::failed_if(!errors.is_empty()))
}
