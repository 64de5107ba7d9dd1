//! Carrying messages between the client and the service, from the server's start to its end.
//!
//! The library's own transport takes as long over a message as checking a small program does. Here
//! the thread that reads a message also hands it to the service. That thread never writes, so a
//! client that writes before it reads cannot deadlock with a blocked write of ours.

use std::io;
use std::time::Duration;

use futures_util::future::{BoxFuture, ready};
use futures_util::{FutureExt, SinkExt, StreamExt};
use serde::Deserialize;
use stan_program::STACK_BYTES;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::task::JoinSet;
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::ls_types::DidChangeTextDocumentParams;
use tower_lsp_server::{ExitedError, LspService};
use tower_service::Service;

use crate::backend::Backend;
use crate::hosts::Hosts;
use crate::lenient::{Spellings, acceptable};
use crate::outbox::Outbox;
use crate::queue::{Queue, isolated};
use crate::server::Server;
use crate::stdio::{Output, read_message};

/// How long unanswered requests may delay the end once the client has gone.
const LAST_REPLIES: Duration = Duration::from_millis(500);

pub type Answer = BoxFuture<'static, Result<Option<Response>, ExitedError>>;

/// `didChange`, which comes with every keystroke, and so is read straight into its type.
#[derive(Deserialize)]
struct Edit<'a> {
    method: &'a str,
    params: DidChangeTextDocumentParams,
    id: Option<Id>,
}

/// Serves until the client says `exit` or goes away. Returns whether it asked for a shutdown first.
pub fn serve(client_process: Option<u32>) -> io::Result<bool> {
    client_process.into_iter().for_each(crate::parent::exit_with);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let (output, (queue, tasks), mut client) = (Output::new()?, Queue::new(), None);
    let (service, socket) = LspService::build(|made| {
        client = Some(made);
        Backend::new(queue.clone())
    })
    .custom_method("window/workDoneProgress/cancel", Backend::cancel_progress)
    .finish();
    let shut_down = service.inner().shut_down();
    let (mut own_requests, mut own_responses) = socket.split();

    let client = client.expect("building the service gives it");
    let outbox = Outbox::new(output.clone(), client, runtime.handle().clone());
    let server_queue = queue.clone();
    tasks.spawn(move || Server::new(server_queue, outbox))?;

    let (sender, answers) = unbounded_channel();
    let (spellings, hosts) = (output.spellings.clone(), output.hosts.clone());
    let reader = Reader { service, queue, runtime: runtime.handle().clone(), spellings, hosts };
    // This thread needs a large stack: it serialises answers, which may nest as deeply as a
    // program.
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let on_response = |response| _ = own_responses.send(response).now_or_never();
        reader.read(|answer| drop(sender.send(answer)), on_response);
    })?;

    let request_output = output.clone();
    runtime.spawn(async move {
        while let Some(request) = own_requests.next().await {
            request_output.send(&request);
        }
    });
    runtime.block_on(reply(answers, output));
    Ok(shut_down.get().is_some())
}

/// Writes each answer when it is ready, until the reader ends.
async fn reply(mut answers: UnboundedReceiver<Answer>, output: Output) {
    let mut pending = JoinSet::new();
    while let Some(answer) = answers.recv().await {
        while pending.try_join_next().is_some() {}
        let output = output.clone();
        pending.spawn(async move {
            if let Ok(Some(response)) = answer.await {
                output.send(&response);
            }
        });
    }
    let _ = tokio::time::timeout(LAST_REPLIES, pending.join_all()).await;
}

fn refusal(id: Id, error: Error) -> Answer {
    ready(Ok(Some(Response::from_error(id, error)))).boxed()
}

struct Reader {
    service: LspService<Backend>,
    queue: Queue<Server>,
    runtime: Handle,
    spellings: Spellings,
    hosts: Hosts,
}

impl Reader {
    fn read(mut self, on_answer: impl Fn(Answer), mut on_response: impl FnMut(Response)) {
        let (mut input, mut body) = (io::stdin().lock(), Vec::new());
        while read_message(&mut input, &mut body).is_some() {
            if let Ok(Edit { method: "textDocument/didChange", params, id: None }) =
                serde_json::from_slice(&body)
            {
                if isolated(|| self.hosts.change(&params, &self.queue)) == Some(false) {
                    self.queue.push(|server| server.did_change(params));
                }
                continue;
            }
            match serde_json::from_slice::<Request>(&body) {
                Ok(request) if request.method().is_empty() => match serde_json::from_slice(&body) {
                    Ok(response) => on_response(response),
                    Err(_) => on_answer(refusal(Id::Null, Error::invalid_request())),
                },
                Ok(request) => {
                    let is_last = request.method() == "exit";
                    let (request, hosts) =
                        (acceptable(request, &self.spellings), self.hosts.clone());
                    if isolated(|| hosts.follow(&request, &self.queue)) == Some(false) {
                        on_answer(hosts.answer(request, |request| self.call(request)));
                    }
                    if is_last {
                        return;
                    }
                }
                Err(error) if error.is_data() => {
                    on_answer(refusal(Id::Null, Error::invalid_request()));
                }
                Err(_) => on_answer(refusal(Id::Null, Error::parse_error())),
            }
        }
    }

    /// Polls a request's handler until it has queued its work, so that messages keep their order.
    fn call(&mut self, request: Request) -> Answer {
        // The library ignores unknown `$/` requests, which the protocol says must get an error.
        if let Some(id) = request.id().filter(|_| request.method().starts_with("$/")) {
            return refusal(id.clone(), Error::method_not_found());
        }
        // The service takes no other message until it has answered this one, and then is always ready.
        if request.method() == "initialize" {
            return ready(self.runtime.block_on(self.service.call(request))).boxed();
        }
        let mut answer = self.service.call(request);
        (&mut answer).now_or_never().map_or(answer, |done| ready(done).boxed())
    }
}
