//! `stan-ls completions`: a script that lets a shell complete commands and options.

use clap::CommandFactory;

use crate::outcome::{Outcome, Verdict};
use crate::terminal::emit;

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that is to read the script
    shell: clap_complete::Shell,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut crate::Arguments::command(),
        "stan-ls",
        &mut script,
    );
    emit(script).map(|()| Verdict::Passed)
}
