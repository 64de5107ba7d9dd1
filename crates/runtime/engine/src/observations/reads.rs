//! Which observed elements a number is computed from.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

/// For each variable, the span from the first element that is read to the last. It may hold more
/// than was read, which can only make observations coarser than they might be.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Reads(SmallVec<[Stretch; 1]>);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Stretch {
    variable: u32,
    first: u32,
    last: u32,
}

impl Reads {
    pub fn of(variable: usize, element: usize) -> Reads {
        let (variable, element) = (variable as u32, element as u32);
        Reads(SmallVec::from_buf([Stretch { variable, first: element, last: element }]))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: &Reads) {
        for new in &other.0 {
            match self.0.binary_search_by_key(&new.variable, |known| known.variable) {
                Ok(position) => {
                    let known = &mut self.0[position];
                    (known.first, known.last) =
                        (known.first.min(new.first), known.last.max(new.last));
                }
                Err(position) => self.0.insert(position, *new),
            }
        }
    }

    pub fn with(&self, other: &Reads) -> Reads {
        let mut both = self.clone();
        both.add(other);
        both
    }

    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<usize>> {
        self.0.iter().map(|stretch| stretch.first as usize..=stretch.last as usize)
    }

    pub fn contains(&self, element: usize) -> bool {
        self.ranges().any(|range| range.contains(&element))
    }
}
