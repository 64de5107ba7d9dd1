//! Applying fixes until none is left.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_diagnostics::Source;

use crate::analysis::Analysis;
use crate::edits::{apply_edits, safe_edits};
use crate::workspace::Workspace;

/// Each round fixes one level of forms that stand inside one another.
const MOST_ROUNDS: usize = 100;

impl Workspace {
    /// The program's files that the fixes which keep the meaning change, with their new text.
    /// Nothing is written.
    pub fn fixed(&mut self, path: &Path) -> io::Result<Vec<Source>> {
        let mut buffers = BTreeMap::new();
        let fixed = self.fix_in_buffers(path, &mut buffers);
        for (path, buffer) in buffers {
            self.set_buffer(&path, buffer);
        }
        Ok(fixed?.into_iter().map(|(path, text)| Source { path, text }).collect())
    }

    /// `buffers` receives what must be put back afterwards.
    fn fix_in_buffers(
        &mut self,
        path: &Path,
        buffers: &mut BTreeMap<PathBuf, Option<Arc<str>>>,
    ) -> io::Result<BTreeMap<PathBuf, Arc<str>>> {
        let mut fixed = BTreeMap::new();
        let mut analysis = self.analyse(path)?;
        for _ in 0..MOST_ROUNDS {
            let round = one_round(&analysis);
            if round.is_empty() {
                break;
            }
            for (path, text) in &round {
                buffers.entry(path.clone()).or_insert_with(|| self.files.buffer(path));
                self.set_buffer(path, Some(text.clone()));
            }
            let next = self.analyse(path)?;
            if errors(&next) > errors(&analysis) {
                break;
            }
            fixed.extend(round);
            analysis = next;
        }
        Ok(fixed)
    }
}

fn one_round(analysis: &Analysis) -> Vec<(PathBuf, Arc<str>)> {
    let findings = analysis.report_in_full(analysis.size_findings(&|_| None));
    let edits = safe_edits(&findings);
    let by_file = edits.chunk_by(|first, second| first.span.file == second.span.file);
    let changed = by_file.filter_map(|edits| {
        let source = analysis.sources.get(edits[0].span.file)?;
        let text = apply_edits(&source.text, edits);
        (text != *source.text).then(|| (source.path.clone(), text.into()))
    });
    changed.collect()
}

fn errors(analysis: &Analysis) -> usize {
    analysis.front.diagnostics.iter().filter(|finding| finding.is_error()).count()
}
