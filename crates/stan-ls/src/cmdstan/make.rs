//! The goals that clients give to `make`, whether GNU Make passes them on or the machine has none.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use stan_ls::Error;

use super::compile::Compiled;
use super::launcher::{Launcher, Role};
use super::messages::say;
use super::{options_of, refusal, stanc};

/// The variable in which the makefile names its goal.
pub const GOAL: &str = "STAN_LS_GOAL";

/// What each of these variables asks for, none of which can be done.
const NEEDS_A_COMPILER: [(&str, &str); 3] =
    [("USER_HEADER", "external C++"), ("STAN_OPENCL", "OpenCL"), ("STAN_MPI", "MPI")];

/// The others among them steer a C++ compiler, and change no result.
#[derive(Default)]
struct Variables(HashMap<String, String>);

impl Variables {
    /// Takes `NAME=value`, `NAME := value` or `NAME += value`.
    fn assign(&mut self, assignment: &str) {
        let Some((name, value)) = assignment.split_once('=') else { return };
        let key = name.trim_matches([' ', '\t', '+', ':', '?']);
        let old = self.0.entry(key.to_owned()).or_default();
        *old = if name.ends_with('+') { format!("{old} {value}") } else { value.to_owned() };
    }

    fn get(&self, name: &str) -> String {
        let value = self.0.get(name).cloned().or_else(|| std::env::var(name).ok());
        value.unwrap_or_default().trim().to_owned()
    }

    fn is_on(&self, name: &str) -> bool {
        !matches!(self.get(name).to_lowercase().as_str(), "" | "false" | "0")
    }
}

pub fn run(launcher: &Launcher, arguments: &[OsString]) -> Result<(), Error> {
    let (mut variables, mut goals) = (Variables::default(), Vec::new());
    match std::env::var(GOAL) {
        Ok(goal) => goals.push(goal),
        Err(_) => {
            let local = std::fs::read_to_string("make/local").unwrap_or_default();
            let settings = local.lines().filter_map(|line| line.split('#').next());
            settings.for_each(|setting| variables.assign(setting));
        }
    }
    // As in GNU Make, the command line replaces what the file sets.
    let mut given = Variables::default();
    for argument in arguments.iter().map(|argument| argument.to_string_lossy()) {
        match argument.split_once('=') {
            _ if argument.starts_with('-') => {}
            Some((name, _)) if !name.contains('/') => given.assign(&argument),
            _ => goals.push(argument.into_owned()),
        }
    }
    variables.0.extend(given.0);
    goals.iter().try_for_each(|goal| reach(goal, &variables, launcher))
}

fn reach(goal: &str, variables: &Variables, launcher: &Launcher) -> Result<(), Error> {
    let stem = goal.strip_suffix(std::env::consts::EXE_SUFFIX).unwrap_or(goal);
    let source = format!("{stem}.stan");
    if Path::new(&source).is_file() {
        let role = Role::Model(compile(source, variables)?);
        return Ok(Launcher { binaries: launcher.binaries.clone(), role }.write(goal.as_ref())?);
    }
    match (stem, goal.strip_prefix("print-")) {
        (_, Some(name)) => say(&format!("{name} = {}", variables.get(name))),
        ("help", _) => say("`make PATH/model` turns PATH/model.stan into an executable."),
        ("build" | "clean" | "clean-all" | "bin/stanc" | "bin/stansummary" | "bin/diagnose", _) => {
            say("This folder runs on stan-ls, so there is nothing to build or to clean.");
        }
        _ => return refusal(format!("cannot make {goal}, since there is no file {source}")),
    }
    Ok(())
}

fn compile(source: String, variables: &Variables) -> Result<Compiled, Error> {
    if let Some((name, what)) = NEEDS_A_COMPILER.iter().find(|(name, _)| variables.is_on(name)) {
        return refusal(format!(
            "{name} asks for {what}, which stan-ls does not have; leave it out, or use CmdStan"
        ));
    }
    let stancflags = variables.get("STANCFLAGS");
    let Some(flags) = shlex::split(&stancflags) else {
        return refusal(format!("STANCFLAGS has a quote that is not closed: {stancflags}"));
    };
    let arguments = Vec::from_iter(flags.into_iter().chain([source]).map(OsString::from));
    let options: stanc::Options = options_of("stanc", &arguments);
    // Nothing could supply the functions that are left undefined.
    let options = stanc::Options { allow_undefined: false, ..options };
    let has_threads = variables.is_on("STAN_THREADS");
    Ok(Compiled { stancflags, has_threads, ..Compiled::of(&options)? })
}
