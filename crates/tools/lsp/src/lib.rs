//! The language server's protocol and scheduling.
//!
//! `transport` reads each message, and `backend` puts it on the `queue`, whose one thread owns the
//! `server`. Diagnostics are published whenever the queue is empty. Checks with data run on a second
//! thread, and sampling in a child process.

mod backend;
mod bugs;
mod capabilities;
mod choices;
mod commands;
mod data_checks;
mod data_commands;
mod documents;
mod graph;
mod handlers;
mod hosts;
mod lenient;
mod outbox;
mod parent;
mod places;
mod positions;
mod publish;
mod queue;
mod results;
mod roots;
mod run;
mod search;
mod server;
mod settings;
mod shown;
mod stdio;
mod transport;
mod uris;

pub use run::wire;
pub use transport::serve;
