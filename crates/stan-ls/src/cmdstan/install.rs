//! `stan-ls cmdstan`: writing the folder.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::VERSION;
use super::launcher::{Launcher, Role, copy_this_binary, executable, write_executable};
use super::make::GOAL;
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::emit;

/// The makefile's first line, by which a folder is known to be ours.
const SIGNATURE: &str = "# Written by `stan-ls cmdstan`. Settings go in make/local.";

#[derive(clap::Args)]
pub struct Arguments {
    /// A new or empty folder, or one that this command wrote before
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(arguments: Arguments) -> Outcome {
    let folder = std::path::absolute(arguments.folder)?;
    require_ours_or_empty(&folder)?;
    // First, so that a folder left unfinished is still known to be ours.
    stan_project::write_file(&folder.join("makefile"), &makefile())?;

    let (bin, mut binaries) = (folder.join("bin"), vec![std::env::current_exe()?]);
    if !cfg!(windows) {
        // For when an upgrade moves the binary, as some installers do.
        write_executable(binaries.push_mut(bin.join("stan-ls")), copy_this_binary)?;
    }
    let binaries = Vec::from_iter(binaries.iter().filter_map(|path| Some(path.to_str()?.into())));
    let programs = [
        (executable(&folder.join("make"), "make"), Role::Make),
        (executable(&bin, "stanc"), Role::Stanc),
        (executable(&bin, "stansummary"), Role::Stansummary),
        (executable(&bin, "diagnose"), Role::Diagnose),
    ];
    for (path, role) in programs {
        Launcher { binaries: binaries.clone(), role }.write(&path)?;
    }
    emit(instructions(&folder)).map(|()| Verdict::Passed)
}

fn require_ours_or_empty(folder: &Path) -> Result<(), Misuse> {
    let is_empty = match folder.read_dir() {
        Ok(mut entries) => entries.next().is_none(),
        Err(error) if error.kind() == ErrorKind::NotFound => true,
        Err(error) => return Err(Misuse::new(format!("cannot use {}: {error}", folder.display()))),
    };
    let makefile = std::fs::read(folder.join("makefile")).unwrap_or_default();
    if is_empty || makefile.starts_with(SIGNATURE.as_bytes()) {
        return Ok(());
    }
    Err(Misuse::new(format!(
        "{} holds something else, and was left alone; name a new or empty folder",
        folder.display()
    )))
}

/// Everything reaches our own `make` through the environment, so that no shell reads a user's path.
fn makefile() -> String {
    let (version, suffix) = (VERSION.join("."), std::env::consts::EXE_SUFFIX);
    format!(
        "{SIGNATURE}
CMDSTAN_VERSION := {version}
MAKEFLAGS += --no-builtin-rules
.DEFAULT_GOAL := help
-include make/local
export

%: export {GOAL} = $@
%: FORCE
\t@make/make{suffix}

makefile Makefile make/local FORCE: ;
"
    )
}

fn instructions(folder: &Path) -> String {
    // R and Python both read a JSON string.
    let quoted = |path: &Path| serde_json::Value::from(path.to_string_lossy()).to_string();
    let (path, tools) = (quoted(folder), folder.join("make"));
    let mut r = format!("  cmdstanr::set_cmdstan_path({path})\n");
    let mut python = format!("  cmdstanpy.set_cmdstan_path({path})\n");
    let make = Command::new("make").arg("--version").output();
    if !make.is_ok_and(|output| output.stdout.starts_with(b"GNU Make")) {
        let (make, tools) = (quoted(&executable(&tools, "make")), quoted(&tools));
        r += &format!(
            "  Sys.setenv(PATH = paste({tools}, Sys.getenv(\"PATH\"), sep = .Platform$path.sep))\n"
        );
        python += &format!("  os.environ[\"MAKE\"] = {make}\n");
    }
    format!("Wrote {}.\n\nIn R:\n{r}\nIn Python:\n{python}", folder.display())
}
