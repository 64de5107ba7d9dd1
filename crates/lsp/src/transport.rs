//! Starting and ending the server.

use std::future::{Future, ready};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use tower_lsp_server::jsonrpc::{Error, Request, Response};
use tower_lsp_server::{ExitedError, LspService};
use tower_service::Service;

use crate::backend::Backend;
use crate::outbox::Outbox;
use crate::queue::Queue;
use crate::server::Server;
use crate::stdio;

/// A pending run holds a slot, and with every slot taken nothing more would be read.
const CONCURRENT_MESSAGES: usize = 1024;
/// How long unanswered requests may delay the end once the client has gone.
const LAST_REPLIES: Duration = Duration::from_millis(500);

/// Serves until the client says `exit` or goes away. Returns whether it asked for a shutdown first.
pub fn serve() -> io::Result<bool> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let (outbox, deliveries) = Outbox::new();
    let queue = Queue::spawn(move |queue| Server::new(queue, outbox))?;
    let (service, socket) = LspService::build(|client| {
        runtime.spawn(deliveries.deliver(client));
        Backend::new(queue)
    })
    .custom_method("window/workDoneProgress/cancel", Backend::cancel_progress)
    .finish();
    let shut_down = service.inner().shut_down();

    let (input, closed) = stdio::input(runtime.handle().clone())?;
    let server = tower_lsp_server::Server::new(input, stdio::output()?, socket);
    let client_gone = async {
        let _ = closed.await;
        tokio::time::sleep(LAST_REPLIES).await;
    };
    runtime.block_on(async {
        tokio::select! {
            () = server.concurrency_level(CONCURRENT_MESSAGES).serve(AnswersEveryRequest(service)) => {}
            () = client_gone => {}
        }
    });
    Ok(shut_down.get().is_some())
}

/// The library ignores unknown `$/` requests, which the protocol says must get an error.
struct AnswersEveryRequest(LspService<Backend>);

impl Service<Request> for AnswersEveryRequest {
    type Response = Option<Response>;
    type Error = ExitedError;
    type Future = Pin<Box<dyn Future<Output = Result<Option<Response>, ExitedError>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), ExitedError>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        match request.id() {
            Some(id) if request.method().starts_with("$/") => {
                let refusal = Response::from_error(id.clone(), Error::method_not_found());
                Box::pin(ready(Ok(Some(refusal))))
            }
            _ => self.0.call(request),
        }
    }
}
