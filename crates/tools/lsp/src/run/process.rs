//! The child process that does a run.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use tower_lsp_server::jsonrpc;

use super::wire::{RunEvent, RunRequest, is_assessing};
use crate::backend::failure;

/// Dropping it ends the run.
pub struct Process {
    child: Arc<Mutex<Child>>,
    /// The child exits when this closes, as it does even where the server is killed.
    _input: Arc<ChildStdin>,
}

/// Once an upgrade has replaced the file, Linux can reach this program only through `/proc`.
fn own_executable() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    Ok(if cfg!(target_os = "linux") && !path.exists() { "/proc/self/exe".into() } else { path })
}

impl Process {
    /// Unless the process is dropped first, the last event is `Finished`, `Assessed` or `Failed`.
    pub fn start(
        request: &RunRequest,
        on_event: impl FnMut(RunEvent) + Send + 'static,
    ) -> jsonrpc::Result<Process> {
        Process::spawn(request, on_event)
            .map_err(|error| failure(format!("Cannot start the run: {error}")))
    }

    fn spawn(
        request: &RunRequest,
        mut on_event: impl FnMut(RunEvent) + Send + 'static,
    ) -> io::Result<Process> {
        let line = serde_json::to_string(request)? + "\n";
        let mut command = Command::new(own_executable()?);
        // Elsewhere the process lowers its own priority.
        #[cfg(windows)]
        if request.is_live {
            const BELOW_NORMAL_PRIORITY_CLASS: u32 = 0x4000;
            std::os::windows::process::CommandExt::creation_flags(
                &mut command,
                BELOW_NORMAL_PRIORITY_CLASS,
            );
        }
        let mut child = command
            .arg("editor-run")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let input = Arc::new(child.stdin.take().expect("it is piped"));
        let output = child.stdout.take().expect("it is piped");
        let mut errors = child.stderr.take().expect("it is piped");
        let child = Arc::new(Mutex::new(child));
        let (watched, written) = (Arc::clone(&child), Arc::clone(&input));
        thread::Builder::new().spawn(move || {
            let last_words = thread::spawn(move || {
                let mut text = String::new();
                let _ = errors.read_to_string(&mut text);
                text
            });
            // A long request waits for the child to read it. If that fails, its death is explained.
            let _ = (&*written).write_all(line.as_bytes());
            let mut ended = false;
            let lines = BufReader::new(output).lines().map_while(Result::ok);
            for event in lines.filter_map(|line| serde_json::from_str(&line).ok()) {
                ended |= match &event {
                    RunEvent::Finished(result) => !is_assessing(&result.reply),
                    other => matches!(other, RunEvent::Assessed(_)),
                };
                on_event(event);
            }
            let status = watched.lock().unwrap_or_else(PoisonError::into_inner).wait();
            if !ended {
                let last_words = last_words.join().unwrap_or_default();
                on_event(RunEvent::Failed(explain_death(status.ok(), last_words.trim())));
            }
        })?;
        Ok(Process { child, _input: input })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The lock is held only to wait for a child that is already ending.
        if let Ok(mut child) = self.child.try_lock() {
            let _ = child.kill();
        }
    }
}

fn explain_death(status: Option<ExitStatus>, last_words: &str) -> String {
    let advice = "Try fewer draws or smaller containers.";
    if let Some(refusal) = last_words.strip_prefix("error: ") {
        format!("Cannot run the model: {refusal}")
    } else if last_words.contains("memory allocation of") {
        format!("The run used up the computer's memory. {advice}")
    } else if status.is_some_and(was_killed) {
        format!("The run was killed, as the system does when memory runs out. {advice}")
    } else {
        let status = status.map_or(String::new(), |status| format!(" ({status})"));
        format!("The run stopped without a result{status}. {last_words}").trim_end().to_owned()
    }
}

#[cfg(unix)]
fn was_killed(status: ExitStatus) -> bool {
    const SIGKILL: i32 = 9;
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGKILL)
}

#[cfg(not(unix))]
fn was_killed(_: ExitStatus) -> bool {
    false
}
