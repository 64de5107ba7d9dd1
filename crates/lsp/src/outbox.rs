//! Messages to the client, sent in order from any thread without waiting.

use std::future::Future;
use std::pin::Pin;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::notification::{LogMessage, Notification, ShowMessage};
use tower_lsp_server::ls_types::request::Request;
use tower_lsp_server::ls_types::{LogMessageParams, MessageType, ShowMessageParams};

type Delivery = Box<dyn FnOnce(Client) -> Pin<Box<dyn Future<Output = ()> + Send>> + Send>;

#[derive(Clone)]
pub struct Outbox(UnboundedSender<Delivery>);

pub struct Deliveries(UnboundedReceiver<Delivery>);

impl Deliveries {
    pub async fn deliver(mut self, client: Client) {
        while let Some(delivery) = self.0.recv().await {
            delivery(client.clone()).await;
        }
    }
}

impl Outbox {
    pub fn new() -> (Outbox, Deliveries) {
        let (sender, receiver) = unbounded_channel();
        (Outbox(sender), Deliveries(receiver))
    }

    fn push<F>(&self, delivery: impl FnOnce(Client) -> F + Send + 'static)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        // Fails only while the process is ending.
        let _ = self.0.send(Box::new(|client| Box::pin(delivery(client))));
    }

    pub fn notify<N: Notification + 'static>(&self, params: N::Params) {
        self.push(|client| async move { client.send_notification::<N>(params).await });
    }

    /// `answered` gets `None` where the client refuses. Later messages do not wait for it.
    pub fn request<R: Request + 'static>(
        &self,
        params: R::Params,
        answered: impl FnOnce(Option<R::Result>) + Send + 'static,
    ) {
        self.push(|client| async move {
            tokio::spawn(async move { answered(client.send_request::<R>(params).await.ok()) });
        });
    }

    /// Does `action` once the messages before it have been sent.
    pub fn afterwards(&self, action: impl FnOnce() + Send + 'static) {
        self.push(|_| async move { action() });
    }

    pub fn show(&self, typ: MessageType, message: String) {
        self.notify::<ShowMessage>(ShowMessageParams { typ, message });
    }

    pub fn log(&self, message: String) {
        self.notify::<LogMessage>(LogMessageParams { typ: MessageType::INFO, message });
    }
}
