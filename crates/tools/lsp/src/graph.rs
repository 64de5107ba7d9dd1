//! A model's graph, when it is asked for and again after each edit.

use serde_json::{Value, json};
use stan_model_graph::{Format, Graph};
use tower_lsp_server::jsonrpc::{Error, Result};

use crate::backend::failure;
use crate::commands::read;
use crate::server::Server;
use crate::shown::{Shown, Subject, Update};

impl Server {
    pub fn show_graph(&mut self, argument: &Value) -> Result<Value> {
        let path = self.named_stan(argument)?;
        let named = read::<Option<String>>(&argument["format"])?.map(|name| name.parse());
        let format: Format = named.transpose().map_err(Error::invalid_params)?.unwrap_or_default();
        let root = &self.roots[&path];
        let graph = Graph::of_checked(&root.analysis.front).map_err(|errors| {
            let (place, message) = (root.model().place(errors[0].span), &errors[0].message);
            failure(format!("The model has no graph while it has errors: {place}: {message}"))
        })?;
        let (text, inputs) = (graph.write(format).map_err(failure)?, root.inputs().without_data());
        let reply = json!({"format": format.name(), "graph": text, "model": self.uri(&path)});
        match self.client.shows_results {
            true => self.show(Subject::Graph(format), vec![path], vec![inputs]),
            false => self.show_result(&path.with_extension(format.name()), text),
        }
        Ok(reply)
    }

    /// Laying out a large graph would hold up the next keystroke, so another thread does it.
    pub fn redraw_graph(&mut self, index: usize, format: Format) {
        let shown = &mut self.shown[index];
        shown.update = Update::Drawing;
        let (inputs, queue) = (shown.latest.clone(), self.queue.clone());
        let front = self.roots[&shown.roots[0]].analysis.front.clone();
        self.data_checks.push(move || {
            let graph = Graph::of_checked(&front).map_err(|errors| errors[0].message.clone());
            let text = graph.and_then(|graph| graph.write(format).map_err(|why| why.to_string()));
            queue.push(move |server| {
                let is_waiting = |shown: &Shown| {
                    matches!(shown.subject, Subject::Graph(own) if own.name() == format.name())
                        && shown.latest == inputs
                };
                match (server.shown.iter().position(is_waiting), text) {
                    (Some(index), Ok(text)) => server.finish_update(index, json!({"graph": text})),
                    (Some(index), Err(why)) => server.shown[index].update = Update::Failed(why),
                    (None, _) => {}
                }
            });
        });
    }
}
