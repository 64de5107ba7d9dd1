//! What a run is for: a fit, its prior, its assessment, a comparison, an approximation or the mode.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stan_run_options::Approximate;
use tower_lsp_server::jsonrpc::{Error, Result};

use crate::backend::failure;
use crate::commands::{read, resolve};
use crate::server::Server;

const USUAL_ASSESS_SECONDS: f64 = 10.0;

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum RunKind {
    #[default]
    Sample,
    Prior,
    Assess,
    Compare,
    Approximate,
    Optimize,
}

impl RunKind {
    pub fn has_draws(self) -> bool {
        !matches!(self, RunKind::Compare | RunKind::Optimize)
    }
}

/// The default is a fit and nothing more.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Task {
    pub kind: RunKind,
    /// The other models of a comparison, each with its data files.
    pub against: Vec<(PathBuf, Vec<PathBuf>)>,
    /// How long the assessment that follows a fit may take. With 0 there is none.
    pub assess_seconds: f64,
    pub method: Approximate,
    /// Whether an optimisation includes the Jacobian.
    pub jacobian: bool,
}

impl Server {
    /// `data` is that of `model`, and serves the other models that have none.
    pub(super) fn task(
        &mut self,
        argument: &Value,
        model: &Path,
        data: &[PathBuf],
    ) -> Result<Task> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Written {
            kind: Option<RunKind>,
            against: Option<Vec<String>>,
            assess_seconds: Option<f64>,
            method: Option<Approximate>,
            jacobian: Option<bool>,
        }
        let Written { kind, against, assess_seconds, method, jacobian } = read(argument)?;
        let (kind, others) = (kind.unwrap_or_default(), against.unwrap_or_default());
        if (kind == RunKind::Compare) == others.is_empty() {
            let rule = "`against` lists the other models of a comparison, and is for that alone.";
            return Err(Error::invalid_params(rule));
        }
        if method.is_some() && kind != RunKind::Approximate
            || jacobian.is_some() && kind != RunKind::Optimize
        {
            let rule =
                "`method` is for an approximation alone, and `jacobian` for an optimization.";
            return Err(Error::invalid_params(rule));
        }
        let is_data_given = !argument["data"].is_null();
        let with_data = |written: &String| {
            let path = resolve(model, written);
            if path.is_dir() || is_data_given {
                return Ok((path, data.to_vec()));
            }
            let analysis =
                self.workspace.analyse(&path).map_err(|error| failure(error.to_string()))?;
            let own = self.workspace.data_paths(&analysis);
            Ok((path, if own.is_empty() { data.to_vec() } else { own }))
        };
        let against = others.iter().map(with_data).collect::<Result<_>>()?;
        let seconds = assess_seconds.or(self.settings.assess_seconds);
        Ok(Task {
            kind,
            against,
            assess_seconds: seconds.unwrap_or(USUAL_ASSESS_SECONDS),
            method: method.unwrap_or_default(),
            jacobian: jacobian.unwrap_or_default(),
        })
    }
}
