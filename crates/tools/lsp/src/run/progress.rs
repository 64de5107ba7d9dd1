//! A run's progress bar.

use tower_lsp_server::ls_types::*;

use crate::outbox::Outbox;

/// It ends when it is dropped.
pub struct Bar {
    pub token: ProgressToken,
    outbox: Outbox,
}

impl Bar {
    pub fn begin(outbox: Outbox, token: ProgressToken, title: String) -> Bar {
        let bar = Bar { token, outbox };
        bar.send(WorkDoneProgress::Begin(WorkDoneProgressBegin {
            title,
            cancellable: Some(true),
            message: Some("Preparing".to_owned()),
            percentage: Some(0),
        }));
        bar
    }

    pub fn report(&self, percentage: u32, is_warming_up: bool) {
        self.send(WorkDoneProgress::Report(WorkDoneProgressReport {
            cancellable: Some(true),
            message: Some(if is_warming_up { "Warming up" } else { "Sampling" }.to_owned()),
            percentage: Some(percentage),
        }));
    }

    fn send(&self, progress: WorkDoneProgress) {
        let value = ProgressParamsValue::WorkDone(progress);
        self.outbox
            .notify::<notification::Progress>(&ProgressParams { token: self.token.clone(), value });
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.send(WorkDoneProgress::End(WorkDoneProgressEnd::default()));
    }
}
