//! Writing that does not panic on a closed pipe or a full disk, as `println!` does.

use std::io::Write;

use crate::outcome::Misuse;

/// Writes results to standard output.
pub fn emit(text: impl AsRef<[u8]>) -> Result<(), Misuse> {
    let mut output = std::io::stdout().lock();
    let written = output.write_all(text.as_ref()).and_then(|()| output.flush());
    written.map_err(|error| Misuse::new(format!("cannot write to standard output: {error}")))
}

/// Writes to standard error, where a failure has nowhere left to be reported.
pub fn remark(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}
