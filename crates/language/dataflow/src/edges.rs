//! A directed graph that can be followed both ways while it grows.

/// A variable, by its number, or one of the controls that are numbered after the variables.
pub type Node = u32;

const END: u32 = u32::MAX;
const INPUTS: usize = 0;
const OUTPUTS: usize = 1;

/// Two linked lists for each node, all in one vector, so that a node costs no allocation.
pub struct Edges {
    heads: Vec<[u32; 2]>,
    links: Vec<Link>,
}

struct Link {
    ends: [Node; 2],
    next: [u32; 2],
}

impl Edges {
    pub fn new(nodes: usize) -> Self {
        Edges { heads: vec![[END; 2]; nodes], links: Vec::with_capacity(4 * nodes) }
    }

    pub fn add_node(&mut self) -> Node {
        self.heads.push([END; 2]);
        self.heads.len() as Node - 1
    }

    pub fn add(&mut self, from: Node, to: Node) {
        if from == to || self.outputs(from).next() == Some(to) {
            return;
        }
        let link = self.links.len() as u32;
        let next = [
            std::mem::replace(&mut self.heads[to as usize][INPUTS], link),
            std::mem::replace(&mut self.heads[from as usize][OUTPUTS], link),
        ];
        self.links.push(Link { ends: [from, to], next });
    }

    /// The latest first. One may be repeated.
    pub fn inputs(&self, node: Node) -> impl Iterator<Item = Node> {
        self.neighbours(node, INPUTS)
    }

    pub fn outputs(&self, node: Node) -> impl Iterator<Item = Node> {
        self.neighbours(node, OUTPUTS)
    }

    fn neighbours(&self, node: Node, side: usize) -> impl Iterator<Item = Node> {
        let mut next = self.heads[node as usize][side];
        std::iter::from_fn(move || {
            let link = self.links.get(next as usize)?;
            next = link.next[side];
            Some(link.ends[side])
        })
    }

    /// By node, whether it is one of these or flows into one.
    pub fn upstream(&self, starts: Vec<Node>) -> Vec<bool> {
        let mut reached = Vec::new();
        self.mark_upstream(starts, &mut reached, |_| true);
        reached
    }

    /// Marks these nodes and their inputs, and goes on only from those that are open.
    pub fn mark_upstream(
        &self,
        starts: Vec<Node>,
        reached: &mut Vec<bool>,
        is_open: impl Fn(Node) -> bool,
    ) {
        self.mark(starts, INPUTS, reached, is_open);
    }

    /// By node, whether it is one of these or is reached from one by way of nodes that are open.
    pub fn downstream(&self, starts: Vec<Node>, is_open: impl Fn(Node) -> bool) -> Vec<bool> {
        let mut reached = Vec::new();
        self.mark(starts, OUTPUTS, &mut reached, is_open);
        reached
    }

    fn mark(
        &self,
        mut pending: Vec<Node>,
        side: usize,
        reached: &mut Vec<bool>,
        is_open: impl Fn(Node) -> bool,
    ) {
        reached.resize(self.heads.len(), false);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reached[node as usize], true) && is_open(node) {
                pending.extend(self.neighbours(node, side));
            }
        }
    }
}
