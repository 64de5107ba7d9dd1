//! The declarations of a `data` block that fits a model's tables as they are.

use std::collections::HashSet;
use std::sync::Arc;

use stan_diagnostics::{Diagnostic, Sources};
use stan_program::Program;

use crate::table_columns::{ColumnVariable, TableRequest};
use crate::workspace::Workspace;

struct Entry<'a> {
    variable: &'a ColumnVariable,
    /// Why the table cannot fill it. It is then written as a comment.
    obstacle: Option<String>,
}

/// A line of the block, and the position of its entry.
type Line = (String, usize);

impl TableRequest {
    /// The lines between the braces, or why the tables cannot be read. The block is tried on the
    /// tables, and a variable that they cannot fill becomes a comment with the reason.
    pub fn data_block(&self) -> Result<Vec<String>, String> {
        let columns = self.columns(Arc::default());
        if columns.tables.is_empty() {
            let errors = self.errors(&self.program)?;
            return Err(errors.first().map_or("the table has no columns".to_owned(), in_words));
        }
        let entry = |variable| {
            let setting = ColumnVariable::setting(variable);
            let obstacle = setting.map(|setting| format!("needs `{setting}` in stan-ls.toml"));
            Entry { variable, obstacle }
        };
        let variables = columns.variables.iter().filter(|variable| !variable.is_in_matrix);
        let mut entries: Vec<Entry> = variables.map(entry).collect();
        loop {
            let (lines, owners): (Vec<String>, Vec<usize>) = lines(&entries).into_iter().unzip();
            let errors = self.errors_on_lines(&lines)?;
            let Some((_, first)) = errors.first() else { return Ok(lines) };
            let mut has_progressed = false;
            for (line, error) in &errors {
                if let Some(line) = line {
                    let obstacle = &mut entries[owners[*line]].obstacle;
                    has_progressed |= obstacle.is_none();
                    obstacle.get_or_insert_with(|| error.message.replace(char::is_control, " "));
                }
            }
            if !has_progressed {
                return Err(in_words(first));
            }
        }
    }

    /// Each error of a program that has only these declarations, with its line among them.
    fn errors_on_lines(
        &self,
        lines: &[String],
    ) -> Result<Vec<(Option<usize>, Diagnostic)>, String> {
        let text: Arc<str> = format!("data {{\n{}\n}}\n", lines.join("\n")).into();
        let mut workspace = Workspace::default();
        workspace.set_buffer(&self.model, Some(text.clone()));
        let front = workspace.database.check(&self.model, &Default::default());
        let front = front.map_err(|error| error.to_string())?;
        let errors = match front.has_errors() {
            true => front.diagnostics.iter().filter(|found| found.is_error()).cloned().collect(),
            false => self.errors(&front.program)?,
        };
        let ends: Vec<usize> = text.match_indices('\n').map(|(end, _)| end).collect();
        let with_line = |error: Diagnostic| {
            let line = ends.partition_point(|&end| end < error.span.range.start().into());
            let is_inside = error.span.file == front.root && (1..=lines.len()).contains(&line);
            (is_inside.then(|| line - 1), error)
        };
        Ok(errors.into_iter().map(with_line).collect())
    }

    fn errors(&self, program: &Program) -> Result<Vec<Diagnostic>, String> {
        let mut findings = Vec::new();
        let opened = self.data.open(program, &mut Sources::default(), &mut findings);
        opened.map_err(|error| error.to_string())?;
        findings.retain(Diagnostic::is_error);
        Ok(findings)
    }
}

/// The variables that can be filled come first. Each size stands before its first use.
fn lines(entries: &[Entry]) -> Vec<Line> {
    let mut ordered: Vec<(usize, &Entry)> = entries.iter().enumerate().collect();
    ordered.sort_by_key(|(_, entry)| entry.obstacle.is_some());
    let (mut lines, mut declared) = (Vec::new(), HashSet::new());
    for (position, Entry { variable, obstacle }) in ordered {
        let reason = obstacle.iter().map(|obstacle| format!("{}: {obstacle}", variable.name));
        let sizes = variable.sizes().filter(|(size, _)| declared.insert(*size));
        let own = reason.chain(sizes.map(|(_, line)| line)).chain([variable.declaration()]);
        let prefix = if obstacle.is_some() { "// " } else { "" };
        lines.extend(own.map(|line| (format!("{prefix}{line}"), position)));
    }
    lines
}

fn in_words(error: &Diagnostic) -> String {
    error.help.iter().fold(error.message.clone(), |message, help| format!("{message}; {help}"))
}
