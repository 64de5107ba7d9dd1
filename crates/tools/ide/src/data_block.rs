//! Writing the `data` block for a table.

use std::path::{Path, PathBuf};

use stan_diagnostics::{Edit, Span, TextRange, TextSize};
use stan_program::BlockKind;
use stan_project::TableFormat;
use stan_syntax::Entry;
use stan_syntax::SyntaxKind::{DataBlock, FunctionsBlock, LeftBrace, RightBrace};
use stan_syntax::view::Node;

use crate::AnalysedProgram;
use crate::actions::{Action, ActionKind, Command, Effect, touches};
use crate::structure::block_header;

const MOST_TABLES_OFFERED: usize = 10;

/// Those in the model's folder and in its `data` folder, apart from saved draws.
fn tables_near(model: &Path) -> Vec<PathBuf> {
    let folders = ["", "data"].map(|name| model.with_file_name(name));
    let entries = folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let mut tables: Vec<PathBuf> =
        entries.map(|entry| entry.path()).filter(|path| TableFormat::of(path).is_some()).collect();
    tables.sort();
    let is_data = |path: &PathBuf| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        // Spreadsheet programs mark an open workbook with a file whose name starts so.
        !stem.starts_with(['.', '~'])
            && !path.with_file_name(format!("{stem}_config.json")).exists()
    };
    tables.into_iter().filter(is_data).take(MOST_TABLES_OFFERED).collect()
}

impl<'a> AnalysedProgram<'a> {
    /// For the model's own tables, or where it has no data, for each table near it.
    pub(crate) fn data_block_actions(
        &self,
        selection: Span,
        data_paths: &[PathBuf],
    ) -> Vec<Action<'a>> {
        let is_on = |range: TextRange| touches(self.parse.span(range), selection);
        let (block, is_written) = (self.parse.root().node(DataBlock), self.declares_data());
        let is_apt = match block {
            Some(block) => is_on(if is_written { block_header(block) } else { block.range() }),
            None => !data_paths.is_empty() || !self.blocks().any(|block| is_on(block.range())),
        };
        if !is_apt || self.parse.entry != Entry::Program {
            return Vec::new();
        }
        let model = &self.analysis.path;
        let action = |tables: &[&PathBuf], chosen| {
            let name = |path: &&PathBuf| {
                path.strip_prefix(model.with_file_name("")).unwrap_or(path).display().to_string()
            };
            let names = tables.iter().map(name).collect::<Vec<_>>().join(" and ");
            let verb = if is_written { "Rewrite" } else { "Write" };
            let effect = Effect::Command(Command::WriteDataBlock(chosen));
            Action::new(format!("{verb} the data block for {names}"), ActionKind::Other, effect)
        };
        if data_paths.is_empty() && !is_written {
            let tables = tables_near(model);
            return tables.iter().map(|table| action(&[table], Some(table.clone()))).collect();
        }
        let own: Vec<_> =
            data_paths.iter().filter(|path| TableFormat::of(path).is_some()).collect();
        Vec::from_iter((!own.is_empty()).then(|| action(&own, None)))
    }

    pub(crate) fn declares_data(&self) -> bool {
        self.program.declarations(BlockKind::Data).next().is_some()
    }

    fn blocks(&self) -> impl Iterator<Item = Node<'a>> {
        self.parse.root().nodes().filter(|node| node.kind().is_program_block())
    }

    /// Puts these lines in the `data` block, in place of any declarations.
    pub fn write_data_block(&self, lines: &[String]) -> Edit {
        let source = self.sources.get(self.root).map_or("", |source| &source.text);
        let newline = if source.contains("\r\n") { "\r\n" } else { "\n" };
        let body: String = lines.iter().map(|line| format!("  {line}{newline}")).collect();
        if let Some(block) = self.parse.root().node(DataBlock) {
            let braces = block.token(LeftBrace).zip(block.token(RightBrace));
            let comments = braces.filter(|_| !self.declares_data()).map_or("", |(open, close)| {
                let inside = TextRange::new(open.range.end(), close.range.start());
                self.parse.text()[inside].trim_end()
            });
            let text = format!("data {{{comments}{newline}{body}}}");
            return Edit { span: self.parse.span(block.range()), text };
        }
        let text = format!("data {{{newline}{body}}}{newline}");
        let at = |file, offset| Span::new(file, TextRange::empty(offset));
        match self.blocks().find(|block| block.kind() != FunctionsBlock) {
            Some(next) => {
                let header = self.parse.span(block_header(next));
                Edit { span: at(header.file, header.range.start()), text }
            }
            None => {
                let gap = if source.is_empty() || source.ends_with('\n') { "" } else { newline };
                Edit { span: at(self.root, TextSize::of(source)), text: format!("{gap}{text}") }
            }
        }
    }
}
