//! A small function of numbers compiled once, such as the right-hand side of a differential equation.

use stan_autodiff::{Fault, Node, Real};

use crate::scalar::{Address, Draft, Effect, Native, Passes, ScalarCode};

const MOST_NODES: usize = 200_000;

pub struct Routine {
    code: ScalarCode,
    inputs: usize,
    outputs: usize,
    _native: Option<Native>,
}

impl Routine {
    /// Traces `function` at a point where it succeeds. `None` where it fails there, decides on its
    /// inputs' values, calls a kernel or is very long.
    pub fn compile(
        at: &[f64],
        function: impl FnOnce(&[Real]) -> Result<Vec<Real>, Fault>,
    ) -> Option<Routine> {
        let mut draft = Draft::default();
        let results = draft.record(|draft| {
            function(
                &(0..)
                    .zip(at)
                    .map(|(place, &x)| draft.load_as(Address::Fixed(place), x))
                    .collect::<Vec<Real>>(),
            )
        });
        let (results, graph) = (results.ok()?, draft.graph());
        if graph.peeked
            || graph.has_failed_check
            || graph.nodes.len() > MOST_NODES
            || graph.nodes.iter().any(|node| matches!(node, Node::Output { .. }))
        {
            return None;
        }
        let checks: Vec<_> = graph
            .checks
            .all
            .iter()
            .map(|check| (Real::from_node(check.node), check.lower, check.upper))
            .collect();
        draft.require(&checks);
        draft.effects.extend(
            results
                .iter()
                .zip(at.len() as u32..)
                .map(|(&result, place)| (result, Effect::Store(Address::Fixed(place)))),
        );
        let mut code = draft.finish(false);
        debug_assert!(code.stays_in_bounds(at.len() + results.len(), &[]));
        let native = Native::compile(std::slice::from_mut(&mut code), 0);
        Some(Routine { code, inputs: at.len(), outputs: results.len(), _native: native })
    }

    /// `numbers` holds the inputs, followed by room for the results. On `false` one of the
    /// function's checks failed, and only the function itself can say what that means.
    #[inline]
    pub fn run(&self, numbers: &mut [f64]) -> bool {
        assert!(numbers.len() >= self.inputs + self.outputs);
        // SAFETY: the code addresses only its inputs and results, and `self` keeps it alive.
        unsafe { self.code.run(numbers, Passes::ONCE, &mut Vec::new()) }
    }
}
