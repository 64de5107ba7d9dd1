use crate::outcome::{Misuse, Outcome};

pub fn run() -> Outcome {
    Err(Misuse::new("this command is not built yet"))
}
