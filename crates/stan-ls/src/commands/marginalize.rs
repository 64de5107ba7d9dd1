//! `stan-ls marginalize`: the program with its integer parameters summed out.

use std::path::PathBuf;

use stan_diagnostics::Diagnostic;
use stan_ls::Error;
use stan_project::{Analysis, Workspace, apply_edits, host_path, is_bugs, read_source};
use stan_typecheck::{Checked, INTEGER_PARAMETER};

use super::import::imported;
use crate::inputs::Inputs;
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{complain, emit, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// The model
    model: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
}

fn lacks_data(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|found| found.code == &stan_data::DATA_MISSING)
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { model, inputs } = arguments;
    let (front, shown, renamed) = if is_bugs(&model) {
        let Some(stan) = imported(&model, inputs.clone().options())? else {
            return Ok(Verdict::Failed);
        };
        (stan.front.clone(), stan.front.sources.clone(), stan.renamed)
    } else {
        let Analysis { front, sources, .. } =
            Workspace::new(inputs.clone().options()).analyse(&model)?;
        (front, sources, Vec::new())
    };
    let path = model.display();
    if !read_source(&host_path(&model))?.is_intact {
        return Err(Misuse::new(format!("{path} is not UTF-8, so its comments would be damaged")));
    }
    let blocks = |found: &&Diagnostic| found.is_error() && found.code != &INTEGER_PARAMETER;
    let mut errors: Vec<Diagnostic> = front.diagnostics.iter().filter(blocks).cloned().collect();
    if errors.is_empty() {
        let Checked { program, sources, root, .. } = &*front;
        let needs_data = is_bugs(&model) || stan_rewrite::needs_data(program, sources, *root);
        let mut cutoffs = match needs_data
            .then(|| inputs.loader(model.clone()).without_lints().load())
        {
            None => Vec::new(),
            Some(Ok(loaded)) => loaded.cutoffs(),
            Some(Err(Error::Model(findings))) if lacks_data(&findings.diagnostics) => {
                remark(
                    "note: with --data, the size of the sum is checked and any cut-off is found",
                );
                Vec::new()
            }
            Some(Err(Error::Model(findings))) => {
                complain(&findings.diagnostics, &findings.sources);
                return Ok(Verdict::Failed);
            }
            Some(Err(error)) => return Err(error.into()),
        };
        for (own, new) in renamed {
            cutoffs.iter_mut().filter(|(count, _)| *count == own).for_each(|it| it.0 = new.clone());
        }
        match stan_rewrite::marginalize_up_to(program, sources, *root, &cutoffs).edits {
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
    complain(&errors, &shown);
    Ok(Verdict::failed_if(!errors.is_empty()))
}
