//! Ending with the editor, even where another process keeps the server's input open.

use std::time::Duration;

use process_alive::{Pid, State, state};

const INTERVAL: Duration = Duration::from_secs(1);

pub fn exit_with(process: u32) {
    let is_dead = move || state(Pid::from(process)) == State::Dead;
    // From inside a container the editor's process cannot be seen at all.
    if !is_dead() {
        std::thread::spawn(move || {
            while !is_dead() {
                std::thread::sleep(INTERVAL);
            }
            std::process::exit(1);
        });
    }
}
