//! Replacing an earlier run's files, and only once the new run is whole.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use stan_posterior::csv;
use tempfile::TempDir;

use crate::output::{Output, configuration_beside, entries};
use crate::{FileError, Job};

pub struct Replacement {
    folder: PathBuf,
    earlier: Vec<PathBuf>,
    /// Inside the folder. The new run is written here.
    unfinished: TempDir,
}

impl Replacement {
    /// Nothing where the job does not overwrite, or there is nothing to overwrite.
    pub fn plan(job: &Job) -> Result<Option<Replacement>, FileError> {
        let options = job.options;
        let folder = options.output_dir.clone().filter(|_| options.overwrite == Some(true));
        let Some(folder) = folder.filter(|folder| folder.is_dir()) else { return Ok(None) };
        let mut earlier = Vec::new();
        for path in entries(&folder)? {
            let Some(chain) = Output::chain_of(&path, job.name) else { continue };
            let is_in_the_way = options.chain_ids().contains(&chain);
            // With a first chain of its own, a run is one part of several in the folder.
            if !is_in_the_way && options.first_chain_id.is_some() {
                continue;
            }
            match is_earlier_chain(&path, job.name) {
                Ok(true) => earlier.push(path),
                _ if !is_in_the_way => {}
                Ok(false) => {
                    return Err(FileError(format!(
                        "{} is not from a run of this model by stan-ls, so --overwrite leaves it \
                         alone: move it, or choose another folder",
                        path.display()
                    )));
                }
                Err(error) => return Err(FileError::new("read", &path, &error)),
            }
        }
        if earlier.is_empty() {
            return Ok(None);
        }
        let unfinished = TempDir::with_prefix_in("unfinished-", &folder)
            .map_err(|error| FileError::new("write in", &folder, &error))?;
        Ok(Some(Replacement { folder, earlier, unfinished }))
    }

    pub fn unfinished_folder(&self) -> &Path {
        self.unfinished.path()
    }

    /// Puts the new run in the earlier one's place. If that fails, the new files are not removed.
    pub fn finish(mut self) -> Result<(), FileError> {
        self.unfinished.disable_cleanup(true);
        for path in self.earlier.iter().flat_map(|path| [path.clone(), configuration_beside(path)])
        {
            if let Err(error) = fs::remove_file(&path)
                && error.kind() != io::ErrorKind::NotFound
            {
                let action = format!("move the run in {} over", self.unfinished.path().display());
                return Err(FileError::new(&action, &path, &error));
            }
        }
        for path in entries(self.unfinished.path())? {
            fs::rename(&path, self.folder.join(path.file_name().unwrap_or_default()))
                .map_err(|error| FileError::new("move", &path, &error))?;
        }
        self.unfinished.disable_cleanup(false);
        Ok(())
    }
}

fn is_earlier_chain(path: &Path, model: &str) -> io::Result<bool> {
    let metadata = fs::metadata(path)?;
    // A run that is killed during warm-up leaves empty files.
    Ok(metadata.is_file()
        && (metadata.len() == 0 || csv::is_our_chain(BufReader::new(File::open(path)?), model)?))
}
