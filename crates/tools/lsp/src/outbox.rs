//! Messages to the client, from any thread.

use serde::Serialize;
use tokio::runtime::Handle;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::notification::{LogMessage, Notification, ShowMessage};
use tower_lsp_server::ls_types::request::Request;
use tower_lsp_server::ls_types::{LogMessageParams, MessageType, ShowMessageParams};

use crate::hosts::Hosts;
use crate::stdio::Output;

#[derive(Clone)]
pub struct Outbox {
    output: Output,
    client: Client,
    runtime: Handle,
}

#[derive(Serialize)]
struct Notice<P> {
    jsonrpc: &'static str,
    method: &'static str,
    params: P,
}

impl Outbox {
    pub fn new(output: Output, client: Client, runtime: Handle) -> Outbox {
        Outbox { output, client, runtime }
    }

    pub fn hosts(&self) -> &Hosts {
        &self.output.hosts
    }

    /// It has been written when this returns.
    pub fn notify<N: Notification>(&self, params: &N::Params) {
        self.notify_of(N::METHOD, params);
    }

    pub fn notify_of(&self, method: &'static str, params: &impl Serialize) {
        self.output.send(&Notice { jsonrpc: "2.0", method, params });
    }

    /// `answered` gets `None` where the client refuses. Later messages do not wait for it.
    pub fn request<R: Request + 'static>(
        &self,
        params: R::Params,
        answered: impl FnOnce(Option<R::Result>) + Send + 'static,
    ) {
        let client = self.client.clone();
        self.runtime.spawn(async move { answered(client.send_request::<R>(params).await.ok()) });
    }

    pub fn show(&self, typ: MessageType, message: String) {
        self.notify::<ShowMessage>(&ShowMessageParams { typ, message });
    }

    pub fn log(&self, message: String) {
        self.notify::<LogMessage>(&LogMessageParams { typ: MessageType::INFO, message });
    }
}
