//! Which elements make one observation.

/// Disjoint sets of elements, each named by its first.
#[derive(Clone)]
pub(crate) struct Partition {
    parents: Vec<usize>,
    /// How often two sets have become one.
    pub joins: usize,
}

impl Partition {
    pub fn new(elements: usize) -> Partition {
        Partition { parents: (0..elements).collect(), joins: 0 }
    }

    pub fn first(&mut self, mut element: usize) -> usize {
        while self.parents[element] != element {
            self.parents[element] = self.parents[self.parents[element]];
            element = self.parents[element];
        }
        element
    }

    pub fn join(&mut self, elements: impl IntoIterator<Item = usize>) {
        let mut joined = None;
        for element in elements {
            let first = self.first(element);
            let other = joined.unwrap_or(first);
            self.joins += usize::from(other != first);
            self.parents[first.max(other)] = first.min(other);
            joined = Some(first.min(other));
        }
    }

    /// The set that holds all of these elements, if one does.
    pub fn common(&mut self, elements: impl IntoIterator<Item = usize>) -> Option<usize> {
        let mut firsts = elements.into_iter().map(|element| self.first(element));
        firsts.next().filter(|&first| firsts.all(|other| other == first))
    }
}
