//! The CSV files of a run.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use stan_posterior::csv::{Header, Writer};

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

/// One chain's file, created before sampling so that a clash costs no time. Unless a draw reaches
/// it, it is removed again.
pub(crate) struct ChainFile {
    pub path: PathBuf,
    file: Option<File>,
    writer: Option<Writer<File>>,
    /// The settings in JSON beside it, once their writing has begun.
    configuration: Option<PathBuf>,
    header_bytes: u64,
    has_draws: bool,
}

/// What a folder holds, in order.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let entries =
        folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        entries.map_err(|error| FileError::new("read", folder, &error))?;
    paths.sort();
    Ok(paths)
}

/// `name_i_config.json` for `name_i.csv`.
pub(crate) fn configuration_beside(chain: &Path) -> PathBuf {
    let mut name = chain.file_stem().unwrap_or_default().to_owned();
    name.push("_config.json");
    chain.with_file_name(name)
}

impl Output {
    /// The chain that a model of this name would write to the path.
    pub(crate) fn chain_of(path: &Path, name: &str) -> Option<u32> {
        let rest = path.file_name()?.to_str()?.strip_prefix(name)?;
        let number = rest.strip_prefix('_')?.strip_suffix(".csv")?;
        number.parse().ok().filter(|chain: &u32| chain.to_string() == number)
    }

    pub(crate) fn create(&self, chain: u32) -> Result<ChainFile, FileError> {
        fs::create_dir_all(&self.folder)
            .map_err(|error| FileError::new("create the folder", &self.folder, &error))?;
        let path = self.folder.join(format!("{}_{chain}.csv", self.name));
        match File::create_new(&path) {
            Ok(file) => Ok(ChainFile {
                path,
                file: Some(file),
                writer: None,
                configuration: None,
                header_bytes: 0,
                has_draws: false,
            }),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(FileError(format!(
                "{} already exists: replace the earlier run with --overwrite, add chains to it with \
                 --first-chain-id, or choose another folder",
                path.display()
            ))),
            Err(error) => Err(FileError::new("create", &path, &error)),
        }
    }
}

impl ChainFile {
    /// Writes the header, and `name_i_config.json` beside the file.
    pub fn start(&mut self, header: &Header) -> io::Result<()> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let beside = configuration_beside(&self.path);
        let settings = format!("{:#}\n", header.configuration(&name));
        let mut configuration = File::create(&beside)?;
        self.configuration = Some(beside);
        configuration.write_all(settings.as_bytes())?;
        self.writer = self.file.take().map(|file| Writer::start(file, header)).transpose()?;
        self.header_bytes = fs::metadata(&self.path)?.len();
        Ok(())
    }

    /// Empties a finished file, so that it can be started again.
    pub fn clear(&mut self) -> io::Result<()> {
        self.file = Some(File::create(&self.path)?);
        Ok(())
    }

    pub fn draw(&mut self, values: &[f64]) -> io::Result<()> {
        self.has_draws = true;
        self.writer.as_mut().map_or(Ok(()), |writer| writer.draw(values))
    }

    /// Removes the file, whatever it holds.
    pub fn discard(mut self) {
        self.has_draws = false;
    }

    /// Takes the name of each phase and the seconds spent in it.
    pub fn finish(&mut self, phases: &[(&str, f64)]) -> io::Result<()> {
        self.writer.take().map_or(Ok(()), |writer| writer.finish(phases))
    }
}

impl Drop for ChainFile {
    fn drop(&mut self) {
        // Closing writes what is still buffered, and Windows removes no open file.
        (self.file, self.writer) = (None, None);
        let is_bare = |file: fs::Metadata| file.len() <= self.header_bytes;
        if !self.has_draws || fs::metadata(&self.path).is_ok_and(is_bare) {
            for path in self.configuration.iter().chain([&self.path]) {
                // At worst a file without draws stays behind.
                let _ = fs::remove_file(path);
            }
        }
    }
}
