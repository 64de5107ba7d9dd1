//! Where a plan keeps its numbers: values, then their adjoints, then scratch space. A value's
//! *adjoint* is the derivative of the log density by it, and a *place* is an index into this
//! memory.

use bytemuck::{Pod, Zeroable};
use stan_autodiff::Real;

/// How many numbers the widest SIMD vector holds. So many aligned numbers are called a *line*, and
/// a tile's memory is always whole lines.
pub(crate) const LANES: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([f64; LANES]);

/// Numbers aligned for the widest vector.
#[derive(Clone, Default)]
pub(crate) struct Aligned(Vec<Line>);

impl Aligned {
    pub fn zeroed(length: usize) -> Aligned {
        Aligned(vec![Line([0.0; LANES]); length.div_ceil(LANES)])
    }

    /// Appends whole lines, the last one filled with `padding`, and gives their position.
    pub fn append(&mut self, numbers: impl ExactSizeIterator<Item = f64>, padding: f64) -> u32 {
        let start = self.len();
        self.0.resize(self.0.len() + numbers.len().div_ceil(LANES), Line([padding; LANES]));
        self[start..].iter_mut().zip(numbers).for_each(|(place, number)| *place = number);
        start as u32
    }
}

impl std::ops::Deref for Aligned {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl std::ops::DerefMut for Aligned {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

#[derive(Default)]
pub(crate) struct MemoryLayout {
    /// Each stored node's place. The inputs come first.
    pub slots: Vec<u32>,
    /// How far a value's adjoint lies after it.
    pub adjoints: u32,
    /// Where the log density adds up. It lies among the adjoints, and is cleared with them.
    pub target: u32,
    pub size: u32,
    /// Numbers that a new workspace starts with.
    pub constants: Vec<(u32, f64)>,
}

impl MemoryLayout {
    #[inline]
    pub fn slot(&self, x: Real) -> Option<u32> {
        x.node().map(|node| self.slots[node as usize])
    }

    pub fn allocate(&mut self, length: usize) -> u32 {
        let start = self.size;
        self.size = u32::try_from(start as usize + length)
            .unwrap_or_else(|_| unreachable!("its trace would have taken over 32 GB"));
        start
    }

    pub fn allocate_lines(&mut self, length: usize) -> u32 {
        self.size = self.size.next_multiple_of(LANES as u32);
        self.allocate(length.next_multiple_of(LANES))
    }

    /// The place of a stored value, or a new one that holds a constant.
    pub fn place(&mut self, x: Real) -> u32 {
        self.slot(x).unwrap_or_else(|| {
            let place = self.allocate(1);
            self.constants.push((place, x.current()));
            place
        })
    }
}
