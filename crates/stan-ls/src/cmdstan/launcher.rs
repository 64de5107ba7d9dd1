//! An executable file that runs stan-ls in one role.
//!
//! It is a head, the role as JSON, and a last line with the length of that JSON. The head is a shell
//! script, which follows an upgrade of stan-ls. Windows runs no scripts, so there it is a copy of the
//! binary, which looks at its own end when it starts.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stan_ls::Error;

use super::compile::Compiled;

/// What a script passes before its own path. Scripts outlive releases, so it never changes.
pub const FLAG: &str = "--cmdstan-launcher";
const MARK: &str = "\n#stan-ls launcher ";
const LENGTH_DIGITS: usize = 12;
const LAST_LINE_BYTES: usize = MARK.len() + LENGTH_DIGITS + 1;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Make,
    Stanc,
    Stansummary,
    Diagnose,
    Model(Compiled),
}

#[derive(Deserialize, Serialize)]
pub struct Launcher {
    /// A script runs the first of these that is there, and else the stan-ls on the PATH.
    pub binaries: Vec<String>,
    pub role: Role,
}

impl Launcher {
    pub fn of_script(path: &Path) -> Result<Launcher, Error> {
        let mut file = File::open(path).map_err(|error| unreadable(path, &error))?;
        Launcher::read(&mut file, path).unwrap_or_else(|| Err(unreadable(path, &"it is cut short")))
    }

    pub fn of_this_binary() -> Option<Result<Launcher, Error>> {
        let path = std::env::current_exe().ok()?;
        Launcher::read(&mut File::open(&path).ok()?, &path)
    }

    fn read(file: &mut File, path: &Path) -> Option<Result<Launcher, Error>> {
        let start = start_of_role(file)?;
        let role = file.seek(SeekFrom::Start(start)).map(|_| io::BufReader::new(file)).ok()?;
        let launcher = Launcher::deserialize(&mut serde_json::Deserializer::from_reader(role));
        Some(launcher.map_err(|error| unreadable(path, &error)))
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        let role = serde_json::to_string(self)?;
        write_executable(path, |file| {
            if cfg!(windows) {
                copy_this_binary(file)?;
            } else {
                file.write_all(self.script()?.as_bytes())?;
            }
            file.write_all(format!("{role}{MARK}{:0LENGTH_DIGITS$}\n", role.len()).as_bytes())
        })
    }

    /// The shell never reads past an `exec`.
    fn script(&self) -> io::Result<String> {
        let binaries = shlex::try_join(self.binaries.iter().map(String::as_str));
        let (binaries, arguments) = (binaries.map_err(io::Error::other)?, r#""$0" "$@""#);
        Ok(format!(
            "#!/bin/sh\n\
             for binary in {binaries}; do\n  \
               [ -x \"$binary\" ] && exec \"$binary\" {FLAG} {arguments}\n\
             done\n\
             exec stan-ls {FLAG} {arguments}\n"
        ))
    }
}

fn unreadable(path: &Path, reason: &dyn std::fmt::Display) -> Error {
    Error::Call(format!("cannot run {}: {reason}; compile it again", path.display()))
}

/// Nothing where the file is no launcher.
fn start_of_role(file: &mut File) -> Option<u64> {
    let end = file.seek(SeekFrom::End(-(LAST_LINE_BYTES as i64))).ok()?;
    let last_line = io::read_to_string(file).ok()?;
    end.checked_sub(last_line.strip_prefix(MARK)?.trim_end().parse().ok()?)
}

/// Without the role that it may have.
pub fn copy_this_binary(target: &mut File) -> io::Result<()> {
    let mut binary = File::open(std::env::current_exe()?)?;
    let length = start_of_role(&mut binary).unwrap_or(u64::MAX);
    binary.rewind()?;
    io::copy(&mut binary.take(length), target).map(drop)
}

pub fn write_executable(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    stan_project::write_file_with(path, |file| {
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let mode = file.metadata()?.permissions().mode();
            // Whoever may read it may run it.
            file.set_permissions(PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))?;
        }
        write(file)
    })
}

/// With `.exe` on Windows.
pub fn executable(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
}
