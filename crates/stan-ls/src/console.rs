//! What the commands that sample share at a terminal: progress bars, `print()` and Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use stan_ls::{Loader, Progress, RunOptions};

use crate::outcome::Misuse;
use crate::terminal::remark;

/// A run shorter than this shows no progress bars.
const PATIENCE: Duration = Duration::from_millis(500);
/// The status of a process that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

pub struct Console {
    started: Instant,
    display: MultiProgress,
    cancel: Arc<AtomicBool>,
}

impl Console {
    /// A process has one, since it takes over Ctrl-C.
    pub fn new() -> Console {
        Console {
            started: Instant::now(),
            display: MultiProgress::new(),
            cancel: cancel_on_interrupt(),
        }
    }

    /// The loader with the options of the command line, printing and stopping through this console.
    pub fn loader(&self, loader: Loader, options: RunOptions) -> Result<Loader, Misuse> {
        if let Some(wrong) = options.mistakes().next() {
            return Err(Misuse::new(format!("--{} must {}", wrong.name, wrong.requirement)));
        }
        let (printer, loader) = (self.display.clone(), loader.options(options));
        Ok(loader
            .cancel_with(self.cancel.clone())
            .on_print(move |line| printer.suspend(|| remark(line))))
    }

    /// One bar for steps of any kind. The function takes the step's number, and how many there are.
    pub fn counter(&self, title: String) -> impl Fn(usize, usize) + Sync {
        let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} {elapsed}");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        let bar = self.display.add(bar.with_prefix(title));
        move |step, count| {
            if self.started.elapsed() > PATIENCE {
                bar.set_length(count as u64);
                bar.set_position(step as u64);
            }
        }
    }

    /// Shows a bar for each chain that the work reports.
    pub fn with_bars<T>(&self, work: impl FnOnce(&mut dyn FnMut(&[Progress])) -> T) -> T {
        let mut bars = Vec::new();
        let result = work(&mut |chains| {
            if self.started.elapsed() > PATIENCE {
                draw_bars(&self.display, &mut bars, chains);
            }
        });
        bars.iter().for_each(ProgressBar::finish_and_clear);
        result
    }
}

/// The first Ctrl-C sets the flag, and a second ends the process.
fn cancel_on_interrupt() -> Arc<AtomicBool> {
    let cancel = Arc::new(AtomicBool::new(false));
    let flag = cancel.clone();
    // Without a handler, Ctrl-C simply ends the process.
    let _ = ctrlc::set_handler(move || {
        if flag.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    });
    cancel
}

fn draw_bars(display: &MultiProgress, bars: &mut Vec<ProgressBar>, chains: &[Progress]) {
    let template = "{prefix} {msg:8} {bar:30} {pos}/{len} {elapsed}";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    bars.resize_with(chains.len(), || {
        display.add(ProgressBar::no_length().with_style(style.clone()))
    });
    for (bar, chain) in bars.iter().zip(chains) {
        bar.set_prefix(format!("chain {}", chain.id));
        bar.set_message(if chain.is_warming_up { "warm-up" } else { "sampling" });
        bar.set_length(chain.total as u64);
        bar.set_position(chain.done as u64);
    }
}
