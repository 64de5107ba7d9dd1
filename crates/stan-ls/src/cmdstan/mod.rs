//! A folder that cmdstanr, cmdstanpy and brms take for CmdStan, and the programs in it.
//!
//! Each of those programs, and each compiled model, is a [launcher] that runs this binary in a role.

mod compile;
mod diagnose;
pub mod install;
mod launcher;
mod make;
mod messages;
mod model;
mod number;
mod stanc;
mod stansummary;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::ExitCode;

use stan_ls::Error;

use self::launcher::{Launcher, Role};
use crate::terminal::remark;

/// The release of CmdStan whose interface this is.
const VERSION: [&str; 3] = ["2", "40", "0"];

/// A call of one of the folder's programs, or of a compiled model.
pub struct Launch {
    launcher: Result<Launcher, Error>,
    arguments: Vec<OsString>,
}

impl Launch {
    /// Nothing where this process is plain `stan-ls`.
    pub fn of_this_process() -> Option<Launch> {
        let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
        if let [flag, script, ..] = &arguments[..]
            && flag == launcher::FLAG
        {
            let launcher = Launcher::of_script(script.as_ref());
            return Some(Launch { launcher, arguments: arguments.split_off(2) });
        }
        Some(Launch { launcher: Launcher::of_this_binary()?, arguments })
    }

    pub fn run(self) -> ExitCode {
        let arguments = &self.arguments;
        let outcome = self.launcher.and_then(|launcher| match &launcher.role {
            Role::Make => make::run(&launcher, arguments),
            Role::Stanc => stanc::run(arguments),
            Role::Stansummary => stansummary::run(arguments),
            Role::Diagnose => diagnose::run(arguments),
            Role::Model(compiled) => model::run(compiled, arguments),
        });
        match outcome {
            Ok(()) => return ExitCode::SUCCESS,
            Err(Error::Call(message)) => remark(&format!("Error: {message}")),
            Err(Error::Model(findings)) => messages::report_failure(&findings),
        }
        ExitCode::FAILURE
    }
}

fn refusal<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Call(message.into()))
}

/// Ends the process for `--help` and for a wrong option, as every command does.
fn options_of<T: clap::Parser>(program: &str, arguments: &[OsString]) -> T {
    T::parse_from([program.into()].iter().chain(arguments))
}

fn write(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    std::fs::write(path, content).map_err(|error| stan_project::failure("write", path, error))
}
