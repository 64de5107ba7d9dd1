//! The CSV files of a run.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use stan_posterior::csv::Header;

/// Chain `i` is written to `folder/name_i.csv`.
pub struct Output {
    pub folder: PathBuf,
    pub name: String,
}

/// A failure of the system and not of the model, such as a file that cannot be written.
#[derive(Debug)]
pub struct FileError(pub(crate) String);

impl FileError {
    pub(crate) fn new(action: &str, path: &Path, error: &io::Error) -> FileError {
        FileError(format!("cannot {action} {}: {error}", path.display()))
    }
}

impl std::fmt::Display for FileError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for FileError {}

/// A new file, claimed before sampling so that a clash costs no time. Unless something is written
/// to it, it is removed again.
pub(crate) struct Claim {
    pub path: PathBuf,
    file: Option<File>,
}

impl Output {
    fn file_name(&self, chain: u32) -> String {
        format!("{}_{chain}.csv", self.name)
    }

    /// Writes `name_i_config.json` beside a chain's file.
    pub(crate) fn describe(&self, header: &Header) -> io::Result<()> {
        let path = self.folder.join(format!("{}_{}_config.json", self.name, header.chain));
        std::fs::write(path, format!("{:#}\n", header.configuration(&self.file_name(header.chain))))
    }

    pub(crate) fn claim(&self, chain: u32) -> Result<Claim, FileError> {
        std::fs::create_dir_all(&self.folder)
            .map_err(|error| FileError::new("create the folder", &self.folder, &error))?;
        let path = self.folder.join(self.file_name(chain));
        match File::create_new(&path) {
            Ok(file) => Ok(Claim { path, file: Some(file) }),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(FileError(format!(
                "{} already exists, and an earlier run is never overwritten: remove it, choose \
                 another folder, or add chains to it with --first-chain-id",
                path.display()
            ))),
            Err(error) => Err(FileError::new("create", &path, &error)),
        }
    }
}

impl Claim {
    pub fn take(&mut self) -> Option<File> {
        self.file.take()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.file.take().is_some() {
            // At worst an empty file stays behind.
            let _ = std::fs::remove_file(&self.path);
        }
    }
}
