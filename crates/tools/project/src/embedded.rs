//! Programs inside other files. Each has a path of its own, such as `post.qmd#priors`.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_diagnostics::{Embedding, Source};
use stan_embedded::{Host, Program};

use crate::disk::{failure, read_source};
use crate::workspace::Workspace;

const MOST_NAMES_LISTED: usize = 10;

pub fn program_path(host: &Path, name: &str) -> PathBuf {
    let mut path = host.as_os_str().to_owned();
    path.push(format!("#{name}"));
    path.into()
}

/// The host and the name in a program's path.
pub fn split_program_path(path: &Path) -> Option<(PathBuf, &str)> {
    let (host, name) = path.file_name()?.to_str()?.rsplit_once('#')?;
    Host::of(Path::new(host))?;
    (!path.exists()).then(|| (path.with_file_name(host), name))
}

/// The file that a program is saved in.
pub fn host_path(program: &Path) -> PathBuf {
    split_program_path(program).map_or_else(|| program.to_owned(), |(host, _)| host)
}

/// The file with an ending that is named after a program: `post.priors.data.json`.
pub fn beside_model(program: &Path, ending: &str) -> PathBuf {
    match split_program_path(program) {
        Some((host, name)) => host.with_extension(format!("{name}.{ending}")),
        None => program.with_extension(ending),
    }
}

/// What a program's results are named after: `post_priors`.
pub fn model_name(program: &Path) -> String {
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    match split_program_path(program) {
        Some((host, name)) => format!("{}_{name}", stem(&host)),
        None => stem(program),
    }
}

/// A host's text and what is in it.
pub struct HostFile {
    pub text: Arc<str>,
    pub programs: Vec<Program>,
    by_name: HashMap<String, usize>,
}

impl HostFile {
    pub(crate) fn read(path: &Path, buffer: Option<Arc<str>>) -> io::Result<HostFile> {
        let text = buffer.map_or_else(|| read_source(path).map(|read| read.text), Ok)?;
        let host = Host::of(path);
        if host == Some(Host::Notebook) {
            serde_json::from_str::<serde::de::IgnoredAny>(text.trim_start_matches('\u{feff}'))
                .map_err(|error| io::Error::other(format!("it is not a notebook: {error}")))
                .map_err(|error| failure("read", path, error))?;
        }
        let programs = host.map_or(Vec::new(), |host| host.programs(&text));
        let by_name = programs.iter().map(|program| program.name.clone()).zip(0..).collect();
        Ok(HostFile { text, programs, by_name })
    }

    pub(crate) fn program(&self, name: &str) -> io::Result<&Program> {
        let absent = || io::Error::other(format!("it names no program; {}", self.contents()));
        self.by_name.get(name).map(|&index| &self.programs[index]).ok_or_else(absent)
    }

    fn contents(&self) -> String {
        let names = self.programs.iter().map(|program| format!("`#{}`", program.name));
        let listed = Vec::from_iter(names.take(MOST_NAMES_LISTED)).join(", ");
        match self.programs.len() {
            0 => "the file holds no whole Stan program".to_owned(),
            1..=MOST_NAMES_LISTED => format!("the file holds {listed}"),
            _ => format!("the file holds {listed} and more"),
        }
    }
}

/// Some of a host's programs.
pub struct Embedded {
    pub host: Source,
    pub programs: Vec<Program>,
}

impl Workspace {
    /// The programs that the path of a host or of one program stands for. Nothing for a Stan file.
    /// Strings count only in a file that `is_named` by the user, or where the settings ask.
    pub fn embedded(&mut self, path: &Path, is_named: bool) -> io::Result<Option<Embedded>> {
        let (host, name) = match split_program_path(path) {
            Some((host, name)) => (host, Some(name)),
            None if Host::of(path).is_some() => (path.to_owned(), None),
            None => return Ok(None),
        };
        let file = self.files.host(&host)?;
        let mut programs = match name {
            Some(name) => {
                vec![file.program(name).map_err(|error| failure("read", path, error))?.clone()]
            }
            None => file.programs.clone(),
        };
        if !is_named && !self.walks_strings(path) {
            programs.retain(|program| !program.is_string);
        }
        Ok(Some(Embedded { host: Source { path: host, text: file.text.clone() }, programs }))
    }

    /// The paths of the programs that [`Workspace::embedded`] gives, or of the Stan file itself.
    pub fn programs_in(&mut self, path: &Path, is_named: bool) -> io::Result<Vec<PathBuf>> {
        Ok(match self.embedded(path, is_named)? {
            Some(Embedded { host, programs }) => {
                programs.iter().map(|program| program_path(&host.path, &program.name)).collect()
            }
            None => vec![path.to_owned()],
        })
    }

    pub(crate) fn walks_strings(&mut self, path: &Path) -> bool {
        self.settings(path).is_ok_and(|found| found.settings.walks_strings)
    }

    /// A host stands for its program where it has just one.
    pub(crate) fn sole_program(&mut self, path: &Path) -> io::Result<PathBuf> {
        if Host::of(path).is_none() || split_program_path(path).is_some() {
            return Ok(path.to_owned());
        }
        let file = self.files.host(path)?;
        let reason = match &file.programs[..] {
            [program] => return Ok(program_path(path, &program.name)),
            [] => file.contents(),
            [first, ..] => {
                let example = program_path(path, &first.name);
                format!("{}; name one, as in `{}`", file.contents(), example.display())
            }
        };
        Err(failure("take a model from", path, io::Error::other(reason)))
    }

    /// Nothing for a Stan file, or where an editor has given the program a text of its own.
    pub(crate) fn embedding(&self, path: &Path) -> Option<Embedding> {
        let (host, name) =
            split_program_path(path).filter(|_| self.files.buffer(path).is_none())?;
        let file = self.files.host(&host).ok()?;
        Some(file.program(name).ok()?.embedding(Source { path: host, text: file.text.clone() }))
    }
}
