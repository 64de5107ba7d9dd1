//! Calls of opaque kernels.

use std::ops::Range;
use std::sync::Arc;

use stan_autodiff::{Backward, Call, FaultKind, Forward, Graph, Kernel, Memory, Rng};
use stan_linalg::add_multiple;

use crate::memory::MemoryLayout;

#[derive(Default)]
pub(crate) struct Calls {
    sites: Vec<Site>,
    active: Vec<bool>,
    sources: Vec<Source>,
}

/// Recorded inputs that are neighbours both among their call's inputs and in memory.
#[derive(Clone, Copy)]
struct Source {
    position: u32,
    slot: u32,
    length: u32,
}

struct Site {
    kernel: Arc<dyn Kernel>,
    /// Where its inputs lie in scratch memory. Those that are constants are written there only
    /// once.
    inputs: Range<usize>,
    outputs: Range<usize>,
    active: usize,
    sources: Range<usize>,
}

impl Calls {
    pub fn len(&self) -> usize {
        self.sites.len()
    }

    /// Adds one site for calls whose `shared` first inputs are the same, and whose outputs lie end
    /// to end.
    pub fn add(
        &mut self,
        graph: &Graph,
        layout: &mut MemoryLayout,
        calls: &[&Call],
        shared: usize,
        is_differentiated: bool,
    ) {
        let own = calls.iter().flat_map(|call| &graph.lists[call.inputs][shared..]);
        let operands = graph.lists[calls[0].inputs][..shared].iter().chain(own);
        let count = operands.clone().count();
        let first_input = layout.allocate(count);
        let first_output = layout.slots[calls[0].first_output as usize] as usize;
        let (active, first_source) = (self.active.len(), self.sources.len());
        for (position, &operand) in (0..).zip(operands) {
            self.active.push(is_differentiated && !operand.is_constant());
            match (layout.slot(operand), self.sources[first_source..].last_mut()) {
                (None, _) => layout.constants.push((first_input + position, operand.current())),
                (Some(slot), Some(last))
                    if (last.position + last.length, last.slot + last.length)
                        == (position, slot) =>
                {
                    last.length += 1
                }
                (Some(slot), _) => self.sources.push(Source { position, slot, length: 1 }),
            }
        }
        let outputs: usize = calls.iter().map(|call| call.outputs as usize).sum();
        self.sites.push(Site {
            kernel: calls[0].kernel.clone(),
            inputs: first_input as usize..first_input as usize + count,
            outputs: first_output..first_output + outputs,
            active,
            sources: first_source..self.sources.len(),
        });
    }

    pub fn forward(
        &self,
        calls: Range<usize>,
        memory: &mut [f64],
        kept: &mut [Memory],
        mut rng: Option<&mut Rng>,
    ) -> Result<(), FaultKind> {
        for (site, kept) in self.sites[calls.clone()].iter().zip(&mut kept[calls]) {
            let (values, scratch) = memory.split_at_mut(site.inputs.start);
            let inputs = &mut scratch[..site.inputs.len()];
            for &Source { position, slot, length } in &self.sources[site.sources.clone()] {
                let (to, from) = (&mut inputs[position as usize..], &values[slot as usize..]);
                match length as usize {
                    1 => to[0] = from[0],
                    length => to[..length].copy_from_slice(&from[..length]),
                }
            }
            let active = &self.active[site.active..][..inputs.len()];
            let call = Forward {
                inputs,
                active,
                outputs: &mut values[site.outputs.clone()],
                memory: kept,
                rng: rng.as_deref_mut(),
            };
            site.kernel.forward(call).map_err(|fault| fault.kind)?;
        }
        Ok(())
    }

    pub fn reverse(
        &self,
        calls: Range<usize>,
        memory: &mut [f64],
        adjoints: usize,
        kept: &mut [Memory],
        scratch: &mut Vec<f64>,
    ) {
        for (site, kept) in self.sites[calls.clone()].iter().zip(&mut kept[calls]).rev() {
            let output_adjoints = &memory[adjoints..][site.outputs.clone()];
            if output_adjoints.iter().all(|&adjoint| adjoint == 0.0) {
                continue;
            }
            scratch.clear();
            scratch.resize(site.inputs.len(), 0.0);
            site.kernel.backward(Backward {
                inputs: &memory[site.inputs.clone()],
                active: &self.active[site.active..][..site.inputs.len()],
                outputs: &memory[site.outputs.clone()],
                memory: kept,
                output_adjoints,
                input_adjoints: scratch,
            });
            for &Source { position, slot, length } in &self.sources[site.sources.clone()] {
                let (to, from) =
                    (&mut memory[adjoints + slot as usize..], &scratch[position as usize..]);
                match length as usize {
                    1 => to[0] += from[0],
                    length => add_multiple(&mut to[..length], 1.0, from),
                }
            }
        }
    }

    /// A guess in nanoseconds, since a kernel's work is hidden.
    pub fn cost(&self, calls: Range<usize>) -> f64 {
        // Past the first few numbers, kernels work on whole vectors.
        let numbers = |count: usize, first: f64| first * count.min(32) as f64 + count as f64;
        let cost = |site: &Site| {
            let solving = site.kernel.nanoseconds_each() * site.outputs.len() as f64;
            50.0 + numbers(site.inputs.len(), 4.0) + numbers(site.outputs.len(), 29.0) + solving
        };
        self.sites[calls].iter().map(cost).sum()
    }
}
