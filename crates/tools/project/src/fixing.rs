//! Applying fixes until none is left.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_diagnostics::Source;
use stan_embedded::Replacement;
use stan_typecheck::absolute;

use crate::analysis::Analysis;
use crate::edits::{apply_edits, safe_edits};
use crate::embedded::Embedded;
use crate::workspace::Workspace;

/// Each round fixes one level of forms that stand inside one another.
const MOST_ROUNDS: usize = 100;

impl Workspace {
    /// The files of some programs that the fixes which keep the meaning change, with their new
    /// text. Nothing is written.
    pub fn fixed(&mut self, programs: &[PathBuf]) -> io::Result<Vec<Source>> {
        let (mut buffers, mut fixed) = (BTreeMap::new(), BTreeMap::new());
        let outcome = programs
            .iter()
            .try_for_each(|path| self.fix_in_buffers(path, &mut buffers, &mut fixed));
        for (path, buffer) in buffers {
            self.set_buffer(&path, buffer);
        }
        programs.iter().for_each(|path| self.database.reload(&absolute(path)));
        outcome.map(|()| fixed.into_iter().map(|(path, text)| Source { path, text }).collect())
    }

    /// `buffers` receives what must be put back afterwards.
    fn fix_in_buffers(
        &mut self,
        path: &Path,
        buffers: &mut BTreeMap<PathBuf, Option<Arc<str>>>,
        fixed: &mut BTreeMap<PathBuf, Arc<str>>,
    ) -> io::Result<()> {
        let mut analysis = self.analyse(path)?;
        for _ in 0..MOST_ROUNDS {
            let round = self.one_round(&analysis);
            if round.is_empty() {
                break;
            }
            let mut before = Vec::new();
            for (path, text) in &round {
                before.push((path, self.files.buffer(path)));
                buffers.entry(path.clone()).or_insert_with(|| self.files.buffer(path));
                self.set_buffer(path, Some(text.clone()));
            }
            // A program inside another file is read from that file's new text.
            self.database.reload(&absolute(path));
            let next = self.analyse(path)?;
            if errors(&next) > errors(&analysis) {
                before.into_iter().for_each(|(path, text)| self.set_buffer(path, text));
                break;
            }
            fixed.extend(round);
            analysis = next;
        }
        Ok(())
    }

    fn one_round(&mut self, analysis: &Analysis) -> Vec<(PathBuf, Arc<str>)> {
        let findings = analysis.report_in_full(analysis.size_findings(&|_| None));
        let edits = safe_edits(&findings);
        let by_file = edits.chunk_by(|first, second| first.span.file == second.span.file);
        let changed = by_file.filter_map(|edits| {
            let source = analysis.sources.get(edits[0].span.file)?;
            if let Some(Embedded { host, programs }) = self
                .embedded(&source.path, true)
                .ok()?
                .filter(|_| edits[0].span.file == analysis.front.root)
            {
                let edits = programs[0].host_edits(edits.iter().map(Replacement::from))?;
                return (!edits.is_empty())
                    .then(|| (host.path, Replacement::apply(&edits, &host.text).into()));
            }
            let text = apply_edits(&source.text, edits);
            (text != *source.text).then(|| (source.path.clone(), text.into()))
        });
        changed.collect()
    }
}

fn errors(analysis: &Analysis) -> usize {
    analysis.front.diagnostics.iter().filter(|finding| finding.is_error()).count()
}
