//! `bin/stanc`: checking, describing and formatting a program.

mod canonical;
mod info;

use std::ffi::OsString;
use std::num::NonZeroU16;
use std::path::PathBuf;

use clap::ArgAction;
use stan_ls::Error;
use stan_project::Policy;

use self::canonical::Change;
use super::messages::say;
use super::{VERSION, options_of};

/// cmdstanr reads the C++ of every model, and compiles it only for what cannot work here.
const NO_CPP: &str = "#error stan-ls writes no C++: this needs CmdStan itself\n";

/// Checks, describes or formats a Stan program. It writes no C++.
#[derive(clap::Parser)]
#[command(name = "stanc", args_override_self = true)]
pub struct Options {
    pub model: PathBuf,
    /// Print the program's variables, functions and includes as JSON
    #[arg(long)]
    pub info: bool,
    /// Print the program formatted
    #[arg(long)]
    pub auto_format: bool,
    /// Print the program formatted, with these changes
    #[arg(long, value_delimiter = ',', value_name = "CHANGES")]
    pub canonicalize: Vec<Change>,
    /// The same, with every change but strip-comments
    #[arg(long)]
    pub print_canonical: bool,
    #[arg(long, value_name = "COLUMNS")]
    pub max_line_length: Option<NonZeroU16>,
    /// Show hints as well as warnings
    #[arg(long, alias = "warn-uninitialized")]
    pub warn_pedantic: bool,
    #[arg(long, short = 'I', alias = "include_paths", value_delimiter = ',', value_name = "DIRS")]
    #[arg(value_parser = |folder: &str| Ok::<_, String>(PathBuf::from(folder)))]
    pub include_paths: Vec<PathBuf>,
    #[arg(long, alias = "allow_undefined")]
    pub allow_undefined: bool,
    /// The model's name in its output
    #[arg(long)]
    pub name: Option<String>,
    /// The program's name in messages
    #[arg(long, value_name = "NAME")]
    pub filename_in_msg: Option<PathBuf>,
    /// Write a C++ file here that only says why it cannot be compiled
    #[arg(long, short, alias = "o", value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// These shape only the C++
    #[arg(long = "O", action = ArgAction::Count)]
    #[arg(visible_aliases = ["O0", "O1", "Oexperimental", "standalone-functions", "use-opencl"])]
    pub for_cpp: u8,
}

pub fn run(arguments: &[OsString]) -> Result<(), Error> {
    if arguments.iter().any(|argument| argument == "--version") {
        say(&version());
        return Ok(());
    }
    let options: Options = options_of("stanc", arguments);
    if options.auto_format || options.print_canonical || !options.canonicalize.is_empty() {
        return deliver(&options, &canonical::formatted(&options)?);
    }
    let checked = options.check(&mut options.workspace(Policy::default()))?;
    if options.info {
        return deliver(&options, &format!("{:#}\n", info::describe(&checked)));
    }
    checked.show_warnings();
    options.output.as_ref().map_or(Ok(()), |_| deliver(&options, NO_CPP))
}

pub fn version() -> String {
    format!("stanc3 v{} (stan-ls {})", VERSION.join("."), env!("CARGO_PKG_VERSION"))
}

fn deliver(options: &Options, text: &str) -> Result<(), Error> {
    match &options.output {
        Some(path) => Ok(super::write(path, text)?),
        None => Ok(std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes())?),
    }
}
