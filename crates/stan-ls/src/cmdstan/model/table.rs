//! One CSV file of results, written as it grows.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use stan_posterior::csv::{elapsed_time, to_csv};
use stan_project::failure;

use crate::cmdstan::number::append_row;

/// Text is written once there is this much.
const BUFFER_BYTES: usize = 1 << 16;

pub struct Table {
    path: PathBuf,
    file: File,
    figures: usize,
    text: Vec<u8>,
}

impl Table {
    /// `header` is whole lines of comment.
    pub fn create(path: PathBuf, header: String, figures: usize) -> io::Result<Table> {
        let file = File::create(&path).map_err(|error| failure("write", &path, error))?;
        Ok(Table { path, file, figures, text: header.into_bytes() })
    }

    /// Takes names such as `theta[1,2]`.
    pub fn headings<T: AsRef<str>>(&mut self, names: impl IntoIterator<Item = T>) {
        let headings = Vec::from_iter(names.into_iter().map(|name| to_csv(name.as_ref())));
        self.text.extend((headings.join(",") + "\n").bytes());
    }

    pub fn comments(&mut self, lines: &str) {
        lines.split('\n').for_each(|line| self.text.extend(format!("# {line}\n").bytes()));
    }

    pub fn row(&mut self, values: &[f64]) -> io::Result<()> {
        append_row(&mut self.text, values, self.figures);
        if self.text.len() < BUFFER_BYTES { Ok(()) } else { self.flush() }
    }

    /// Takes the name of each phase and the seconds spent in it, if the method reports any.
    pub fn finish(mut self, phases: &[(&str, f64)]) -> io::Result<()> {
        if !phases.is_empty() {
            self.comments(&elapsed_time(phases));
        }
        self.flush()
    }

    fn flush(&mut self) -> io::Result<()> {
        let written = self.file.write_all(&self.text);
        self.text.clear();
        written.map_err(|error| failure("write", &self.path, error))
    }
}
