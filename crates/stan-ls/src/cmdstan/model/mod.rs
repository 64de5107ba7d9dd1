//! A compiled model: CmdStan's command line, files and console lines over our methods.

mod approximate;
mod arguments;
mod call;
mod chain_recorder;
mod evaluate;
mod inputs;
mod optimize;
mod sample;
mod table;
mod tree;

use std::ffi::OsString;

use stan_ls::{Error, RunOptions};

use self::arguments::Arguments;
use self::call::Call;
use super::compile::Compiled;
use super::messages::say;
use super::{VERSION, refusal};

pub fn run(compiled: &Compiled, words: &[OsString]) -> Result<(), Error> {
    let words: Option<Vec<String>> = words.iter().map(|it| Some(it.to_str()?.into())).collect();
    let Some(words) = words else { return refusal("an argument is not valid Unicode") };
    if words.iter().any(|word| word == "info") {
        say(&info(compiled));
        return Ok(());
    }
    if let Some(end) = words.iter().position(|word| word == "help" || word == "help-all") {
        say(&arguments::help(&words[..end]));
        return Ok(());
    }
    let call = Call::new(compiled.clone(), Arguments::parse(&words).map_err(Error::Call)?)?;
    infer(call).map_err(|error| match error {
        Error::Model(findings) => Error::Model(compiled.with_shown_path(findings)),
        error => error,
    })
}

/// cmdstanpy runs all chains in one process if threads were asked for, though we always have them.
fn info(compiled: &Compiled) -> String {
    let [major, minor, patch] = VERSION;
    format!(
        "stan_version_major = {major}\nstan_version_minor = {minor}\nstan_version_patch = {patch}\n\
         STAN_THREADS={}\nSTAN_MPI=false\nSTAN_OPENCL=false\nSTAN_NO_RANGE_CHECKS=false",
        compiled.has_threads
    )
}

fn infer(mut call: Call) -> Result<(), Error> {
    // cmdstanr passes on what follows the empty line.
    say(&(Vec::from_iter(call.arguments.lines()).join("\n") + "\n"));
    let mut loader = call.compiled.loader().on_print(say);
    if let Ok(path) = call.required("data file") {
        loader = loader.data_file(path);
    }
    let model =
        loader.options(RunOptions { seed: Some(call.seed()), ..Default::default() }).load()?;
    call.describe(&model);
    let method = match call.arguments.text("method") {
        "sample" => return sample::run(call, &model),
        "optimize" => optimize::run,
        "generate_quantities" => evaluate::generate_quantities,
        "log_prob" => evaluate::log_prob,
        "diagnose" => evaluate::diagnose,
        _ => approximate::run,
    };
    call.save_configuration()?;
    let points = method(&call, &model)?;
    call.write_profiles(&model, &points)
}
