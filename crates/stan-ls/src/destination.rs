//! The file that a report is written to.

use std::io;
use std::path::PathBuf;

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
