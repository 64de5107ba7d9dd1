//! The one thread that owns the server's state, and applies messages to it in order.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use stan_program::STACK_BYTES;

const TICK: Duration = Duration::from_millis(500);
/// Lets the client have the processor, and send the requests that follow an edit.
const LULL: Duration = Duration::from_millis(5);

pub trait Worker: 'static {
    /// Does one piece of the work that waits for an empty queue. Returns whether there was any.
    fn catch_up(&mut self) -> bool;
    /// Called once all work is done and no more has come for a moment.
    fn tidy(&mut self);
    /// Called twice a second.
    fn tick(&mut self);
    /// When to catch up again, even if nothing has come by then.
    fn alarm(&self) -> Option<Instant>;
}

type Task<W> = Box<dyn FnOnce(&mut W) + Send>;

pub struct Queue<W>(Sender<Task<W>>);

impl<W> Clone for Queue<W> {
    fn clone(&self) -> Self {
        Queue(self.0.clone())
    }
}

/// The other end of a queue.
pub struct Tasks<W>(Receiver<Task<W>>);

impl<W: Worker> Tasks<W> {
    pub fn spawn(self, make: impl FnOnce() -> W + Send + 'static) -> io::Result<()> {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(move || work(make(), self.0)).map(drop)
    }
}

impl<W: Worker> Queue<W> {
    pub fn new() -> (Queue<W>, Tasks<W>) {
        let (sender, receiver) = mpsc::channel();
        (Queue(sender), Tasks(receiver))
    }

    pub fn push(&self, task: impl FnOnce(&mut W) + Send + 'static) {
        // The thread outlives every sender.
        let _ = self.0.send(Box::new(task));
    }
}

#[derive(Clone, Copy)]
enum State {
    Behind,
    Untidy,
    Idle,
}

fn work<W: Worker>(mut worker: W, tasks: Receiver<Task<W>>) {
    let mut next_tick = Instant::now() + TICK;
    let mut state = State::Idle;
    loop {
        let now = Instant::now();
        if now >= next_tick {
            isolated(|| worker.tick());
            (next_tick, state) = (now + TICK, State::Behind);
        }
        let alarm = worker.alarm();
        if alarm.is_some_and(|alarm| alarm <= now) {
            state = State::Behind;
        }
        let patience = match state {
            State::Behind => Duration::ZERO,
            State::Untidy => LULL,
            State::Idle => alarm.unwrap_or(next_tick).min(next_tick) - now,
        };
        state = match (tasks.recv_timeout(patience), state) {
            (Ok(task), _) => {
                isolated(|| task(&mut worker));
                State::Behind
            }
            (Err(RecvTimeoutError::Disconnected), _) => return,
            (_, State::Behind) if isolated(|| worker.catch_up()) == Some(true) => State::Behind,
            (_, State::Behind) => State::Untidy,
            (_, State::Untidy) => {
                isolated(|| worker.tidy());
                State::Idle
            }
            (_, State::Idle) => State::Idle,
        };
    }
}

/// `None` after a panic, which has then been written to standard error, the client's log.
pub fn isolated<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Counter {
        edits: u32,
        reported: u32,
        reports: Sender<u32>,
    }

    impl Worker for Counter {
        fn catch_up(&mut self) -> bool {
            let behind = std::mem::replace(&mut self.reported, self.edits) != self.edits;
            behind && self.reports.send(self.edits).is_ok()
        }

        fn tidy(&mut self) {}

        fn tick(&mut self) {}

        fn alarm(&self) -> Option<Instant> {
            None
        }
    }

    #[test]
    fn waiting_edits_are_reported_once_and_a_panic_loses_only_its_own_task() {
        let (reports, received) = mpsc::channel();
        let (open_gate, gate) = mpsc::channel::<()>();
        let (queue, tasks) = Queue::new();
        tasks.spawn(|| Counter { edits: 0, reported: 0, reports }).unwrap();
        queue.push(move |_| gate.recv().unwrap());
        queue.push(|counter| counter.edits += 1);
        queue.push(|_| panic!("a fault in one request"));
        queue.push(|counter| counter.edits += 1);
        open_gate.send(()).unwrap();
        assert_eq!(received.recv(), Ok(2));
    }
}
