//! Code actions and the code lens.

use stan_diagnostics::Span;
use stan_ide::{Action, ActionKind, Effect};
use tower_lsp_server::ls_types::*;

use crate::commands::command;
use crate::places::workspace_edit;
use crate::publish::diagnostic;
use crate::server::Server;

pub const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.stan");

fn kind(kind: ActionKind) -> CodeActionKind {
    match kind {
        ActionKind::Fix => CodeActionKind::QUICKFIX,
        ActionKind::FixAll => FIX_ALL,
        ActionKind::Extract => CodeActionKind::REFACTOR_EXTRACT,
        ActionKind::Inline => CodeActionKind::REFACTOR_INLINE,
        ActionKind::Rewrite => CodeActionKind::REFACTOR_REWRITE,
        ActionKind::Other => CodeActionKind::EMPTY,
    }
}

/// Kinds are dotted paths, and asking for one asks for all below it.
fn is_under(kind: &CodeActionKind, wanted: &CodeActionKind) -> bool {
    let rest = kind.as_str().strip_prefix(wanted.as_str());
    wanted.as_str().is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Server {
    pub fn code_action(&mut self, params: CodeActionParams) -> Option<CodeActionResponse> {
        let (uri, takes_actions) = (&params.text_document.uri, self.client.takes_actions);
        let shows_disabled = self.client.shows_disabled_actions;
        if let Some((_, commands)) = self.bugs_commands(uri) {
            let offered = commands.into_iter().filter(|_| params.context.only.is_none());
            return Some(offered.map(CodeActionOrCommand::Command).collect());
        }
        let view = self.view(uri)?;
        let is_wanted = |action: &Action| {
            let only = params.context.only.as_ref();
            only.is_none_or(|only| only.iter().any(|wanted| is_under(&kind(action.kind), wanted)))
        };
        let convert = |action: Action| {
            let mut disabled = None;
            let (edit, command) = match action.effect {
                Effect::Edit(edits) => (Some(workspace_edit(view.places.edits(edits))), None),
                Effect::Command(which) => (None, Some(command(which, action.title.clone(), uri))),
                Effect::Refusal(_) if !shows_disabled => return None,
                Effect::Refusal(reason) => {
                    disabled = Some(CodeActionDisabled { reason });
                    (None, None)
                }
            };
            if !takes_actions {
                return command.map(CodeActionOrCommand::Command);
            }
            let fixed = action.fixes.and_then(|found| diagnostic(&view.places, found));
            Some(CodeActionOrCommand::CodeAction(CodeAction {
                title: action.title,
                kind: Some(kind(action.kind)),
                diagnostics: fixed.map(|fixed| vec![fixed]),
                is_preferred: action.is_preferred.then_some(true),
                edit,
                command,
                disabled,
                ..Default::default()
            }))
        };
        let selection = Span::new(view.file, view.lines.offsets(params.range));
        let from_run: Vec<_> = view.root.only_from_run().cloned().collect();
        let mut actions = view.model.actions(selection, &view.root.data_paths, &from_run);
        // A menu of quick fixes leaves out actions on the whole source, so there it joins the fixes.
        let only = params.context.only.as_deref().unwrap_or_default();
        if !only.iter().any(|wanted| is_under(&FIX_ALL, wanted))
            && actions
                .iter()
                .any(|action| action.fixes.is_some_and(|found| !found.fixes.is_empty()))
            && let Some(all) = actions.iter_mut().find(|all| matches!(all.kind, ActionKind::FixAll))
        {
            all.kind = ActionKind::Fix;
        }
        Some(actions.into_iter().filter(is_wanted).filter_map(convert).collect())
    }

    pub fn code_lens(&mut self, params: CodeLensParams) -> Option<Vec<CodeLens>> {
        let uri = &params.text_document.uri;
        if let Some((range, commands)) = self.bugs_commands(uri) {
            return Some(
                commands.map(|it| CodeLens { range, command: Some(it), data: None }).into(),
            );
        }
        let view = self.view(uri)?;
        let lens = |header: Span| CodeLens {
            range: view.lines.range(header.range),
            command: Some(command(
                stan_ide::Command::RunModel,
                stan_ide::RUN_MODEL.to_owned(),
                uri,
            )),
            data: None,
        };
        Some(
            view.model
                .run_place()
                .filter(|header| header.file == view.file)
                .map(lens)
                .into_iter()
                .collect(),
        )
    }
}
