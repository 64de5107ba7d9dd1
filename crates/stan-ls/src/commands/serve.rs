//! `stan-ls --stdio`: the language server.

use crate::outcome::{Outcome, Verdict};

pub fn run(client_process: Option<u32>) -> Outcome {
    // The protocol asks for status 1 after an `exit` with no `shutdown` before it.
    Ok(Verdict::failed_if(!stan_lsp::serve(client_process)?))
}
