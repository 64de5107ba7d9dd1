//! What the client can do, and what the server offers.

use serde::Deserialize;
use serde_json::Value;
use tower_lsp_server::ls_types::*;

use crate::commands;
use crate::handlers::{FIX_ALL, token_legend};
use crate::positions::Encoding;

#[derive(Clone, Copy, Default)]
pub struct Client {
    pub encoding: Encoding,
    /// Whether it shows the replies to commands itself.
    pub shows_results: bool,
    pub shows_documents: bool,
    pub shows_progress: bool,
    pub gives_configuration: bool,
    pub refreshes_hints: bool,
    pub refreshes_tokens: bool,
    pub markdown_in_hover: bool,
    pub markdown_in_completion: bool,
    pub markdown_in_signatures: bool,
    pub takes_label_offsets: bool,
    pub takes_snippets: bool,
    pub takes_actions: bool,
    pub shows_disabled_actions: bool,
    pub takes_nested_symbols: bool,
}

impl Client {
    /// `params` are those of `initialize`.
    pub fn new(params: &Value) -> Client {
        let declared = |pointer| params["capabilities"].pointer(pointer).unwrap_or(&Value::Null);
        let has = |pointer| *declared(pointer) != false && !declared(pointer).is_null();
        let prefers_markdown = |pointer| {
            let mut formats = declared(pointer).as_array().into_iter().flatten();
            let known = formats.find(|format| *format == "markdown" || *format == "plaintext");
            known.is_some_and(|format| format == "markdown")
        };
        let encodings = Vec::deserialize(declared("/general/positionEncodings"));
        let options = &params["initializationOptions"];
        // Helix shows documents without saying so, and has one line for a message.
        let is_helix = params["clientInfo"]["name"] == "helix";
        Client {
            encoding: Encoding::negotiate(&encodings.unwrap_or_default()),
            markdown_in_hover: prefers_markdown("/textDocument/hover/contentFormat"),
            markdown_in_completion: prefers_markdown(
                "/textDocument/completion/completionItem/documentationFormat",
            ),
            markdown_in_signatures: prefers_markdown(
                "/textDocument/signatureHelp/signatureInformation/documentationFormat",
            ),
            takes_label_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            shows_results: options["showsResults"] == true,
            shows_documents: has("/window/showDocument/support") || is_helix,
            shows_progress: has("/window/workDoneProgress"),
            gives_configuration: has("/workspace/configuration"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_tokens: has("/workspace/semanticTokens/refreshSupport"),
            takes_snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            takes_actions: has("/textDocument/codeAction/codeActionLiteralSupport"),
            shows_disabled_actions: has("/textDocument/codeAction/disabledSupport"),
            takes_nested_symbols: has(
                "/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport",
            ),
        }
    }
}

pub fn offered(encoding: Encoding) -> ServerCapabilities {
    let strings = |items: &[&str]| items.iter().map(|&item| item.to_owned()).collect();
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..Default::default()
    };
    let tokens = SemanticTokensOptions {
        legend: token_legend(),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    };
    let actions = CodeActionOptions {
        code_action_kinds: Some(vec![
            CodeActionKind::EMPTY,
            CodeActionKind::QUICKFIX,
            CodeActionKind::REFACTOR_EXTRACT,
            CodeActionKind::REFACTOR_INLINE,
            CodeActionKind::REFACTOR_REWRITE,
            FIX_ALL,
        ]),
        ..Default::default()
    };
    let folders = WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(OneOf::Left(true)),
    };
    let any_file = FileOperationFilter {
        scheme: Some("file".to_owned()),
        pattern: FileOperationPattern { glob: "**/*".to_owned(), ..Default::default() },
    };
    let file_operations = WorkspaceFileOperationsServerCapabilities {
        did_rename: Some(FileOperationRegistrationOptions { filters: vec![any_file] }),
        ..Default::default()
    };
    ServerCapabilities {
        position_encoding: Some(encoding.kind()),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(strings(&["~", "<", "/"])),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: Some(strings(&["(", ",", "|"])),
            ..Default::default()
        }),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Right(RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        })),
        document_link_provider: Some(DocumentLinkOptions {
            resolve_provider: None,
            work_done_progress_options: Default::default(),
        }),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        semantic_tokens_provider: Some(tokens.into()),
        folding_range_provider: Some(true.into()),
        selection_range_provider: Some(true.into()),
        code_action_provider: Some(actions.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
        document_formatting_provider: Some(OneOf::Left(true)),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: strings(commands::ALL),
            work_done_progress_options: WorkDoneProgressOptions { work_done_progress: Some(true) },
        }),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(folders),
            file_operations: Some(file_operations),
        }),
        ..Default::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_helix_is_sent_documents_without_declaring_support() {
        for (name, shows_documents) in [("helix", true), ("another", false)] {
            let params = serde_json::json!({"capabilities": {}, "clientInfo": {"name": name}});
            let client = Client::new(&params);
            assert_eq!(client.shows_documents, shows_documents);
        }
    }
}
