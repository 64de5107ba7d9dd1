//! Arguments and terminal output.

mod cmdstan;
mod commands;
mod console;
mod destination;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;
mod help;
mod inputs;
mod outcome;
mod terminal;
mod tips;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use stan_program::STACK_BYTES;

use crate::outcome::{Misuse, Outcome, Verdict};

/// Language server, checker, formatter and sampler for Stan.
#[derive(Parser)]
#[command(name = "stan-ls", version, args_conflicts_with_subcommands = true)]
#[command(
    after_help = "Start with `stan-ls check model.stan`, and then `stan-ls run model.stan`.\n\
    `stan-ls COMMAND --help` lists a command's options."
)]
struct Arguments {
    /// Serve the Language Server Protocol on standard input and output
    #[arg(long)]
    stdio: bool,
    /// The editor's process, with which the server ends
    #[arg(long = "clientProcessId", value_name = "PID", hide = true)]
    client_process: Option<u32>,
    #[command(subcommand)]
    command: Option<commands::Command>,
}

fn program() -> clap::Command {
    help::grouped_by_task(Arguments::command())
}

fn dispatch(arguments: Arguments) -> Outcome {
    match arguments.command {
        Some(command) => command.run(),
        None if arguments.stdio || !std::io::stdin().is_terminal() => {
            commands::serve::run(arguments.client_process)
        }
        None => {
            program().print_help()?;
            Ok(Verdict::Passed)
        }
    }
}

fn on_a_deep_stack<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Misuse> {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work)?;
    Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    heap::return_large_blocks();
    if let Some(launch) = cmdstan::Launch::of_this_process() {
        return on_a_deep_stack(|| launch.run())
            .unwrap_or_else(|error| outcome::exit_code(Err(error)));
    }
    let arguments = (program().try_get_matches())
        .and_then(|matches| Arguments::from_arg_matches(&matches))
        .unwrap_or_else(|error| tips::with_tip(error).exit());
    outcome::exit_code(on_a_deep_stack(|| dispatch(arguments)).flatten())
}
