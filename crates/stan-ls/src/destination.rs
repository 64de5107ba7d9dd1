//! The files that a report and tidy draws are written to.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use stan_posterior::{Draws, Row, export};

/// A path that ends in `.html`, so that a slip such as `--report draws/*.csv` replaces no input.
#[derive(Clone)]
pub struct Destination(PathBuf);

impl Destination {
    pub fn new(path: PathBuf) -> io::Result<Destination> {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        if ending == "html" || ending == "htm" {
            return Ok(Destination(path));
        }
        Err(io::Error::new(io::ErrorKind::InvalidInput, "a report's name must end in .html"))
    }

    pub fn write(&self, html: &str) -> io::Result<()> {
        stan_project::write_file(&self.0, html)
    }
}

/// A file for tidy draws. It may replace earlier ones, but never a table of data or a saved chain.
#[derive(Clone)]
pub struct TidyFile(PathBuf);

impl TidyFile {
    pub fn new(path: PathBuf) -> io::Result<TidyFile> {
        if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv")) {
            return Err(io::Error::other("its name must end in .csv"));
        }
        let file = TidyFile(path);
        file.check().map(|()| file)
    }

    fn check(&self) -> io::Result<()> {
        if !self.0.is_file() {
            return Ok(());
        }
        match BufReader::new(File::open(&self.0)?).split(b'\n').next().transpose()? {
            Some(line) if !export::is_tidy(&String::from_utf8_lossy(&line)) => {
                let name = self.0.display();
                Err(io::Error::other(format!("{name} holds something else, and is left alone")))
            }
            _ => Ok(()),
        }
    }

    pub fn write(&self, draws: &Draws, rows: &[&Row]) -> io::Result<()> {
        // The run itself may have saved a chain under this name.
        self.check()?;
        stan_project::write_file_with(&self.0, |file| export::tidy(draws, rows, file))
    }
}
