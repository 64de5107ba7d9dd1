//! The protocol's methods. Each joins the queue before its first `await`, which keeps their order.

use std::sync::{Arc, OnceLock};

use serde_json::Value;
use tokio::sync::oneshot;
use tower_lsp_server::LanguageServer;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::*;

use crate::queue::Queue;
use crate::server::Server;

const REQUEST_FAILED: i64 = -32803;

/// A request's failure, in words for the user.
pub fn failure(message: impl ToString) -> Error {
    let code = ErrorCode::ServerError(REQUEST_FAILED);
    Error { code, message: message.to_string().into(), data: None }
}

pub type Reply<T> = oneshot::Sender<Result<T>>;

pub struct Backend {
    queue: Queue<Server>,
    shut_down: Arc<OnceLock<()>>,
}

impl Backend {
    pub fn new(queue: Queue<Server>) -> Backend {
        Backend { queue, shut_down: Arc::default() }
    }

    /// Set once the client has asked for a shutdown.
    pub fn shut_down(&self) -> Arc<OnceLock<()>> {
        Arc::clone(&self.shut_down)
    }

    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.queue.push(move |server| server.cancel_runs(|_, run| run.has_token(&params.token)));
    }

    /// `start` may keep the reply and answer later.
    async fn hand_over<T: Send + 'static>(
        &self,
        start: impl FnOnce(&mut Server, Reply<T>) + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.queue.push(|server| {
            if !reply.is_closed() {
                start(server, reply);
            }
        });
        let message = "stan-ls has a bug that stopped this request. Its log has the details.";
        let panicked = |_| Err(Error { message: message.into(), ..Error::internal_error() });
        answer.await.unwrap_or_else(panicked)
    }

    async fn ask<T: Send + 'static>(
        &self,
        answer: impl FnOnce(&mut Server) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.hand_over(|server, reply| drop(reply.send(answer(server)))).await
    }
}

/// `$/cancelRequest` only drops the request's future, so this ends the run that it waited for.
struct EndsAbandonedRuns<'a>(&'a Queue<Server>);

impl Drop for EndsAbandonedRuns<'_> {
    fn drop(&mut self) {
        self.0.push(|server| server.cancel_runs(|_, run| run.is_abandoned()));
    }
}

/// Methods that the server answers with one of the same name.
macro_rules! requests {
    ($($method:ident($params:ty) -> $result:ty;)*) => {$(
        async fn $method(&self, params: $params) -> Result<Option<$result>> {
            self.ask(|server| Ok(server.$method(params))).await
        }
    )*};
}

macro_rules! notifications {
    ($($method:ident($params:ty);)*) => {$(
        async fn $method(&self, params: $params) {
            self.queue.push(|server| server.$method(params));
        }
    )*};
}

impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        // `lenient` has put the client's own parameters here.
        let params = params.initialization_options.unwrap_or_default();
        self.ask(move |server| Ok(server.initialize(&params))).await
    }

    async fn initialized(&self, _: InitializedParams) {
        self.queue.push(Server::initialized);
    }

    async fn shutdown(&self) -> Result<()> {
        let _ = self.shut_down.set(());
        self.queue.push(|server| server.cancel_runs(|_, _| true));
        Ok(())
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {
        self.queue.push(Server::look_at_disk);
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.queue.push(Server::look_at_disk);
    }

    notifications! {
        did_open(DidOpenTextDocumentParams);
        did_change(DidChangeTextDocumentParams);
        did_close(DidCloseTextDocumentParams);
        did_change_configuration(DidChangeConfigurationParams);
        did_rename_files(RenameFilesParams);
        did_change_workspace_folders(DidChangeWorkspaceFoldersParams);
    }

    requests! {
        hover(HoverParams) -> Hover;
        inlay_hint(InlayHintParams) -> Vec<InlayHint>;
        completion(CompletionParams) -> CompletionResponse;
        signature_help(SignatureHelpParams) -> SignatureHelp;
        goto_definition(GotoDefinitionParams) -> GotoDefinitionResponse;
        references(ReferenceParams) -> Vec<Location>;
        document_highlight(DocumentHighlightParams) -> Vec<DocumentHighlight>;
        document_link(DocumentLinkParams) -> Vec<DocumentLink>;
        document_symbol(DocumentSymbolParams) -> DocumentSymbolResponse;
        symbol(WorkspaceSymbolParams) -> WorkspaceSymbolResponse;
        semantic_tokens_full(SemanticTokensParams) -> SemanticTokensResult;
        folding_range(FoldingRangeParams) -> Vec<FoldingRange>;
        selection_range(SelectionRangeParams) -> Vec<SelectionRange>;
        code_action(CodeActionParams) -> CodeActionResponse;
        code_lens(CodeLensParams) -> Vec<CodeLens>;
        formatting(DocumentFormattingParams) -> Vec<TextEdit>;
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        self.ask(|server| server.prepare_rename(params)).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        self.ask(|server| server.rename(params)).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let _on_cancel = EndsAbandonedRuns(&self.queue);
        self.hand_over(|server, reply| server.execute_command(params, reply)).await.map(Some)
    }
}
