use crate::outcome::{Misuse, Outcome};

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Outcome {
    Err(Misuse::new("this command is not built yet"))
}
