//! `print`, in the evaluator and in a plan.
//!
//! A plan makes its calls in any order, and may yet refuse the point. So it holds its lines, and
//! they are heard only once it has answered.

use std::cell::RefCell;
use std::fmt::Write;
use std::sync::Arc;

use stan_autodiff::{
    Backward, Fault, Forward, Kernel, Memory, Real, abandon_trace, is_skipped, record_call,
    with_graph,
};
use stan_program::{Message, Stmt};
use stan_value::Value;

use super::opaque::without_traced_ints;
use super::{Evaluated, Evaluator, Mode};

/// Formatting a line, in the evaluator's operations.
const OPERATIONS_IN_A_LINE: usize = 2;

thread_local! {
    /// Each line after the position in the trace of the call that printed it.
    static HELD: RefCell<Option<Vec<(usize, String)>>> = const { RefCell::new(None) };
}

/// The lines that a plan prints during `work`, in the program's order. At other times it is silent.
pub(crate) fn holding_lines<T>(work: impl FnOnce() -> T) -> (T, impl Iterator<Item = String>) {
    HELD.set(Some(Vec::new()));
    let result = work();
    let mut lines = HELD.take().unwrap_or_default();
    lines.sort_by_key(|(position, _)| *position);
    (result, lines.into_iter().map(|(_, line)| line))
}

fn hold(position: usize, line: impl FnOnce() -> String) {
    HELD.with_borrow_mut(|held| held.iter_mut().next().map(|held| held.push((position, line()))));
}

/// That of the call that a trace records next.
pub(super) fn next_position() -> usize {
    with_graph(|graph| {
        graph.operations += 1;
        graph.operations
    })
}

/// Where an evaluator's lines go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Printing {
    Silent,
    Heard,
    /// As part of a plan's call at this position.
    Held(usize),
}

enum Part {
    Text(String),
    /// Each recorded number stands for the next input.
    Value(Value),
}

fn line_of(parts: &[Part], mut number: impl FnMut(Real) -> Real) -> String {
    let mut line = String::new();
    for part in parts {
        match part {
            Part::Text(text) => line.push_str(text),
            Part::Value(value) => {
                _ = write!(line, "{}", without_traced_ints(value.map_reals(&mut number)))
            }
        }
    }
    line
}

struct Print {
    parts: Vec<Part>,
    position: usize,
}

impl Kernel for Print {
    fn forward(&self, call: Forward<'_>) -> Result<(), Fault> {
        let mut inputs = call.inputs.iter();
        let number = |x: Real| match x.is_constant() {
            true => x,
            false => inputs.next().map_or(Real::NAN, |&input| input.into()),
        };
        hold(self.position, || line_of(&self.parts, number));
        Ok(())
    }

    fn backward(&self, _: Backward<'_>) {}
}

impl Evaluator<'_> {
    fn parts(&mut self, message: &[Message]) -> Evaluated<Vec<Part>> {
        let part = |part: &Message| match part {
            Message::Text(text) => Ok(Part::Text(text.to_string())),
            Message::Value(value) => self.evaluate(value).map(Part::Value),
        };
        message.iter().map(part).collect()
    }

    pub(super) fn message(&mut self, message: &[Message]) -> Evaluated<String> {
        Ok(line_of(&self.parts(message)?, |x| x.current().into()))
    }

    pub(super) fn print(&mut self, stmt: &Stmt, message: &[Message]) -> Evaluated<()> {
        if self.mode == Mode::Tracing {
            return self.trace_print(stmt, message);
        }
        let line = self.message(message)?;
        match self.printing {
            Printing::Silent => {}
            Printing::Heard => (self.code.settings.print)(&line),
            Printing::Held(position) => hold(position, || line),
        }
        Ok(())
    }

    /// One that this point does not reach is an obstacle, since it may be for an error that never comes.
    fn trace_print(&mut self, stmt: &Stmt, message: &[Message]) -> Evaluated<()> {
        let parts = self.parts(message)?;
        let Some(obstacles) = &mut self.obstacles else {
            abandon_trace();
            return Ok(());
        };
        if !obstacles.is_set_aside(stmt) {
            obstacles.note(stmt, !is_skipped(), OPERATIONS_IN_A_LINE);
            if is_skipped() {
                abandon_trace();
                return Ok(());
            }
        }
        let mut inputs = Vec::new();
        for part in &parts {
            if let Part::Value(value) = part {
                value.append_reals(&mut inputs);
            }
        }
        inputs.retain(|x| !x.is_constant());
        let position = next_position();
        record_call(Arc::new(Print { parts, position }), &inputs, &[0.0], Memory::default());
        Ok(())
    }
}
