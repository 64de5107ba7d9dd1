//! What to type in place of a call that cannot be understood.

use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue, ErrorKind};

/// The words that RStan, CmdStan and their relatives use, and ours for the same.
const SYNONYMS: [(&[&str], &str); 7] = [
    (&["sample", "sampling", "fit"], "run"),
    (&["fmt"], "format"),
    (&["--iter", "--iter-sampling", "--num-samples", "--samples"], "--draws"),
    (&["--iter-warmup", "--num-warmup", "--burnin", "--tune"], "--warmup"),
    (&["--cores", "--parallel-chains", "--num-threads"], "--threads"),
    (&["--num-chains"], "--chains"),
    (&["--variables"], "--pars"),
];

fn tip_for(word: &str) -> Option<String> {
    let dashed = word.replace(['_', '.'], "-");
    if let Some((_, ours)) = SYNONYMS.iter().find(|(theirs, _)| theirs.contains(&&*dashed)) {
        return Some(format!("here that is '{ours}'"));
    }
    match word.rsplit_once('.')?.1 {
        "stan" => Some("name a command and then one model, as in 'stan-ls run model.stan'".into()),
        "json" | "R" | "csv" | "xlsx" => Some("put '--data' before the data file".into()),
        _ => None,
    }
}

pub fn with_tip(mut error: clap::Error) -> clap::Error {
    let is_unknown =
        matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand);
    let word = error.get(ContextKind::InvalidSubcommand).or(error.get(ContextKind::InvalidArg));
    let Some(word) = word.filter(|_| is_unknown).map(ToString::to_string) else { return error };
    // clap's own tip, to put `--` before an unknown option, would make it a file's name.
    error.remove(ContextKind::Suggested);
    if let Some(tip) = tip_for(&word) {
        error.remove(ContextKind::SuggestedArg);
        error.remove(ContextKind::SuggestedSubcommand);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![StyledStr::from(tip)]));
    }
    error
}
