//! What can be done at a place: fixes, and commands for the server to carry out.

use std::path::PathBuf;

use stan_diagnostics::{Diagnostic, Edit, Span, TextRange};
use stan_syntax::SyntaxKind;

use crate::AnalysedProgram;
use crate::structure::block_header;

pub const RUN_MODEL: &str = "Run model";

pub struct Action<'a> {
    pub title: String,
    pub kind: ActionKind,
    pub effect: Effect,
    pub fixes: Option<&'a Diagnostic>,
    pub is_preferred: bool,
}

#[derive(Clone, Copy)]
pub enum ActionKind {
    Fix,
    FixAll,
    Extract,
    Inline,
    Rewrite,
    Other,
}

pub enum Effect {
    Edit(Vec<Edit>),
    Command(Command),
    /// Why the action cannot be carried out.
    Refusal(String),
}

pub enum Command {
    RunModel,
    ConvertToStan,
    ShowGraph,
    /// Shows why a fix cannot be carried out.
    ExplainRefusal(String),
    WriteDataSkeleton,
    /// For this table, or else for the model's own.
    WriteDataBlock(Option<PathBuf>),
}

impl<'a> Action<'a> {
    pub(crate) fn new(title: impl Into<String>, kind: ActionKind, effect: Effect) -> Self {
        Action { title: title.into(), kind, effect, fixes: None, is_preferred: false }
    }

    /// Editors hide a disabled fix, and its reason with it.
    fn explanation(&self) -> Option<Action<'a>> {
        let (ActionKind::Fix, Effect::Refusal(reason)) = (self.kind, &self.effect) else {
            return None;
        };
        let title = format!("Explain why this is refused: {}", self.title);
        let effect = Effect::Command(Command::ExplainRefusal(reason.clone()));
        Some(Action { fixes: self.fixes, ..Action::new(title, ActionKind::Fix, effect) })
    }
}

pub(crate) fn touches(one: Span, other: Span) -> bool {
    one.file == other.file && one.range.intersect(other.range).is_some()
}

impl<'a> AnalysedProgram<'a> {
    /// The likeliest first. They are asked for at each move of the cursor, so each must be cheap.
    pub fn actions(
        &self,
        selection: Span,
        data_paths: &[PathBuf],
        from_run: &'a [Diagnostic],
    ) -> Vec<Action<'a>> {
        let mut actions = self.quick_fixes(selection, from_run);
        actions.extend(self.rewrites(selection, from_run));
        actions.extend(Vec::from_iter(actions.iter().filter_map(Action::explanation)));
        actions.extend(self.refactorings(selection));
        actions.extend(self.data_skeleton(selection).filter(|_| data_paths.is_empty()));
        actions.extend(self.data_block_actions(selection, data_paths));
        actions.extend(self.run());
        actions.extend(self.graph(selection));
        actions.extend(self.fix_all(selection));
        actions
    }

    fn quick_fixes(&self, selection: Span, from_run: &'a [Diagnostic]) -> Vec<Action<'a>> {
        let mut actions = Vec::new();
        for found in
            self.diagnostics.iter().chain(from_run).filter(|found| touches(found.span, selection))
        {
            actions.extend(found.fixes.iter().map(|fix| Action {
                fixes: Some(found),
                is_preferred: found.fixes.len() == 1,
                ..Action::new(&fix.title, ActionKind::Fix, Effect::Edit(fix.edits.clone()))
            }));
        }
        actions
    }

    /// Editors run this on saving, so it changes no other file.
    fn fix_all(&self, selection: Span) -> Option<Action<'a>> {
        let stays_in_file = |found: &&Diagnostic| {
            let mut edits = found.fixes.iter().flat_map(|fix| &fix.edits);
            !found.fixes.is_empty() && edits.all(|edit| edit.span.file == selection.file)
        };
        let own: Vec<Diagnostic> = self.diagnostics.iter().filter(stays_in_file).cloned().collect();
        let edits = Some(stan_project::safe_edits(&own)).filter(|edits| !edits.is_empty())?;
        Some(Action::new("Apply all safe fixes", ActionKind::FixAll, Effect::Edit(edits)))
    }

    fn data_skeleton(&self, selection: Span) -> Option<Action<'a>> {
        let block = self.parse.root().node(SyntaxKind::DataBlock)?.range();
        let offset = self.parse.offset(selection.file, selection.range.start())?;
        let effect = Effect::Command(Command::WriteDataSkeleton);
        (self.declares_data() && block.contains_inclusive(offset))
            .then(|| Action::new("Write a data file to fill in", ActionKind::Other, effect))
    }

    fn run(&self) -> Option<Action<'a>> {
        self.run_place()
            .map(|_| Action::new(RUN_MODEL, ActionKind::Other, Effect::Command(Command::RunModel)))
    }

    fn graph(&self, selection: Span) -> Option<Action<'a>> {
        let effect = Effect::Command(Command::ShowGraph);
        touches(self.run_place()?, selection)
            .then(|| Action::new("Show the model's graph", ActionKind::Other, effect))
    }

    /// The name of the block that makes the program worth running.
    pub fn run_place(&self) -> Option<Span> {
        use SyntaxKind::{GeneratedQuantitiesBlock, ModelBlock, ParametersBlock};
        let blocks = [ModelBlock, ParametersBlock, GeneratedQuantitiesBlock];
        let header: TextRange =
            blocks.into_iter().find_map(|kind| self.parse.root().node(kind)).map(block_header)?;
        Some(self.parse.span(header))
    }
}
