//! `stan-ls import`: a BUGS model as a Stan program.

use std::path::{Path, PathBuf};

use stan_project::{Import, Imported, Options, Workspace, is_bugs};

use crate::inputs::Inputs;
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::{complain, emit, remark};

#[derive(clap::Args)]
pub struct Arguments {
    /// The .bug, .bugs or .jags file
    model: PathBuf,
    #[command(flatten)]
    inputs: Inputs,
    /// Also write the program's data to this new file, as JSON
    #[arg(long, value_name = "FILE")]
    write_data: Option<PathBuf>,
}

/// Prints what the translation finds. Nothing after an error.
pub fn imported(model: &Path, options: Options) -> Result<Option<Imported>, Misuse> {
    let Import { stan, diagnostics, sources } = Workspace::new(options).import(model)?;
    complain(&diagnostics, &sources);
    Ok(stan)
}

pub fn run(Arguments { model, inputs, write_data }: Arguments) -> Outcome {
    if !is_bugs(&model) {
        return Err(Misuse::new(format!(
            "{} does not end in .bug, .bugs or .jags",
            model.display()
        )));
    } else if let Some(taken) = write_data.as_ref().filter(|path| path.exists()) {
        return Err(Misuse::new(format!("{} exists, and is left alone", taken.display())));
    }
    let Some(Imported { program, front, data, renamed }) = imported(&model, inputs.options())?
    else {
        return Ok(Verdict::Failed);
    };
    write_data.map_or(Ok(()), |path| stan_project::write_file(&path, &data))?;
    emit(program)?;
    if !renamed.is_empty() {
        let pairs: Vec<String> =
            renamed.iter().map(|(own, new)| format!("`{own}` to `{new}`")).collect();
        remark(&format!("note: renamed {}", pairs.join(", ")));
    }
    if front.has_errors() {
        remark(
            "note: it has integer parameters; for CmdStan, sum them out with `stan-ls marginalize`",
        );
    }
    Ok(Verdict::Passed)
}
