//! How a warm-up divides into windows.

use crate::{Adaptation, NutsSettings, StanTuning};

const FISHER_WARMUP: usize = 400;
const STAN_WARMUP: usize = 1000;
/// A shorter warm-up tunes only the step size.
const LEAST_TO_FIT: usize = 20;
const RETUNING: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub length: usize,
    /// Whether a metric is fitted to it. Every window tunes the step size.
    pub fits: bool,
}

impl NutsSettings {
    /// The length of a warm-up that needs no extension.
    pub fn planned_warmup(&self) -> usize {
        self.warmup.unwrap_or(match self.adaptation {
            Adaptation::Fisher => FISHER_WARMUP,
            Adaptation::Stan => STAN_WARMUP,
        })
    }
}

pub fn first(settings: &NutsSettings) -> Vec<Window> {
    let total = settings.planned_warmup();
    match settings.adaptation {
        Adaptation::Fisher if total < LEAST_TO_FIT => vec![Window { length: total, fits: false }],
        Adaptation::Fisher => windows(total, 0, 6, total / 6, |length| length * 5 / 3),
        Adaptation::Stan => of_stan(total, &StanTuning::default()),
    }
}

/// Where the buffers and the first window do not fit, they take 15%, 75% and 10%.
pub fn of_stan(total: usize, tuning: &StanTuning) -> Vec<Window> {
    let StanTuning { init_buffer, term_buffer, window, .. } = *tuning;
    if total < LEAST_TO_FIT {
        vec![Window { length: total, fits: false }]
    } else if total < init_buffer + window + term_buffer {
        windows(total, total * 15 / 100, total, total / 10, |length| length)
    } else {
        windows(total, init_buffer, window, term_buffer, |length| 2 * length)
    }
}

/// More warm-up for a chain that has had `total` iterations.
pub fn extension(total: usize) -> Vec<Window> {
    windows(total, 0, total / 4, total / 4, |length| 2 * length)
}

/// Enough to tune the step size to a new acceptance statistic.
pub fn retuning() -> Vec<Window> {
    vec![Window { length: RETUNING, fits: false }]
}

/// Growing windows between an opening and a closing one. The last is stretched to fill the room.
fn windows(
    total: usize,
    opening: usize,
    mut length: usize,
    closing: usize,
    grow: impl Fn(usize) -> usize,
) -> Vec<Window> {
    let mut windows = vec![Window { length: opening, fits: false }];
    let mut room = total - opening - closing;
    while room > 0 {
        if length + grow(length) > room {
            length = room;
        }
        windows.push(Window { length, fits: true });
        room -= length;
        length = grow(length);
    }
    windows.push(Window { length: closing, fits: false });
    windows.retain(|window| window.length > 0);
    windows
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lengths(adaptation: Adaptation, warmup: usize) -> Vec<usize> {
        let settings = NutsSettings { adaptation, warmup: Some(warmup), ..NutsSettings::default() };
        first(&settings).iter().map(|window| window.length).collect()
    }

    #[test]
    fn stans_windows_are_those_of_its_manual() {
        assert_eq!(lengths(Adaptation::Stan, 1000), [75, 25, 50, 100, 200, 500, 50]);
        assert_eq!(lengths(Adaptation::Stan, 100), [15, 75, 10]);
    }

    #[test]
    fn windows_fill_any_warmup() {
        for warmup in 0..1200 {
            for adaptation in [Adaptation::Fisher, Adaptation::Stan] {
                assert_eq!(lengths(adaptation, warmup).iter().sum::<usize>(), warmup);
            }
        }
    }
}
