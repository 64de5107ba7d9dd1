//! Calls of opaque kernels.

use std::ops::Range;
use std::sync::Arc;

use stan_autodiff::{Backward, Call, FaultKind, Forward, Graph, Kernel, Memory, Rng};

use crate::memory::MemoryLayout;

#[derive(Default)]
pub(crate) struct Calls {
    sites: Vec<Site>,
    active: Vec<bool>,
    /// A recorded input's position among its call's inputs, and its value's place.
    sources: Vec<(u32, u32)>,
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

    pub fn add(
        &mut self,
        graph: &Graph,
        layout: &mut MemoryLayout,
        call: &Call,
        is_differentiated: bool,
    ) {
        let operands = &graph.lists[call.inputs];
        let (first_input, first_output) =
            (layout.allocate(operands.len()), layout.slots[call.first_output as usize] as usize);
        let (active, first_source) = (self.active.len(), self.sources.len());
        for (position, &operand) in (0..).zip(operands) {
            self.active.push(is_differentiated && !operand.is_constant());
            match layout.slot(operand) {
                Some(slot) => self.sources.push((position, slot)),
                None => layout.constants.push((first_input + position, operand.current())),
            }
        }
        self.sites.push(Site {
            kernel: call.kernel.clone(),
            inputs: first_input as usize..first_input as usize + operands.len(),
            outputs: first_output..first_output + call.outputs as usize,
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
            self.sources[site.sources.clone()]
                .iter()
                .for_each(|&(position, slot)| inputs[position as usize] = values[slot as usize]);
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
            for &(position, slot) in &self.sources[site.sources.clone()] {
                memory[adjoints + slot as usize] += scratch[position as usize];
            }
        }
    }

    /// A guess in nanoseconds, since a kernel's work is hidden.
    pub fn cost(&self, calls: Range<usize>) -> f64 {
        let cost =
            |site: &Site| 50.0 + 5.0 * site.inputs.len() as f64 + 30.0 * site.outputs.len() as f64;
        self.sites[calls].iter().map(cost).sum()
    }
}
