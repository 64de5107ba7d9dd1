//! An order for the relations of one block, in loops as near to the user's as the arrows allow.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{Graph, NodeId};
use crate::model::{LoopId, RelationId};

pub enum Step {
    Relation(RelationId),
    Loop {
        id: LoopId,
        is_reversed: bool,
        body: Vec<Step>,
    },
    /// No loops give these nodes an order, so the data list them.
    Listed(Vec<NodeId>),
}

/// From a relation to one that reads it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Arrow {
    from: RelationId,
    /// The outermost shared loop in which the two passes differ, or `usize::MAX`.
    depth: usize,
    ways: Ways,
}

/// Whether a pass reads an earlier one of its loop, and a later one.
type Ways = u8;
const EARLIER: Ways = 1;
const LATER: Ways = 2;
const BOTH: Ways = EARLIER | LATER;

struct Scheduler<'g> {
    graph: &'g Graph<'g>,
    is_chosen: &'g dyn Fn(NodeId) -> bool,
    /// By the relation that reads.
    arrows: Vec<Vec<Arrow>>,
}

/// Relations that go into one loop, or one relation outside any further loop.
struct Group {
    members: FxHashSet<RelationId>,
    shared_loop: Option<LoopId>,
    ways: Ways,
}

/// With `is_ordered`, each chosen node comes after its chosen parents.
pub fn schedule(graph: &Graph, is_chosen: &dyn Fn(NodeId) -> bool, is_ordered: bool) -> Vec<Step> {
    let mut scheduler =
        Scheduler { graph, is_chosen, arrows: vec![Vec::new(); graph.passes.len()] };
    let mut relations = Vec::new();
    for (relation, passes) in graph.passes.iter().enumerate() {
        let mut arrows = FxHashSet::default();
        let mut chosen = passes.clone().filter(|&node| is_chosen(node)).peekable();
        relations.extend(chosen.peek().map(|_| relation));
        for node in chosen.filter(|_| is_ordered) {
            let parents = graph.nodes[node].parents.iter().map(|&parent| parent as usize);
            arrows.extend(
                parents
                    .filter(|&parent| is_chosen(parent))
                    .map(|parent| arrow(graph, parent, node)),
            );
        }
        scheduler.arrows[relation].extend(arrows);
        scheduler.arrows[relation].sort();
    }
    scheduler.arrange(&relations, 0).expect("a list serves at the top")
}

fn arrow(graph: &Graph, parent: NodeId, node: NodeId) -> Arrow {
    let (from, loops) = (graph.nodes[parent].relation, &graph.relation(node).loops);
    let shared =
        loops.iter().zip(&graph.relation(parent).loops).take_while(|(a, b)| a == b).count();
    let [read, own] = [parent, node].map(|it| &graph.nodes[it].counters);
    let Some(depth) = (0..shared).find(|&depth| read[depth] != own[depth]) else {
        return Arrow { from, depth: usize::MAX, ways: 0 };
    };
    let ways = match graph.model.loops[loops[depth]].over.called() {
        Some((":", _)) if read[depth] < own[depth] => EARLIER,
        Some((":", _)) => LATER,
        _ => BOTH,
    };
    Arrow { from, depth, ways }
}

/// Tarjan's search for the sets of relations that read one another.
#[derive(Default)]
struct Cycles {
    /// When each relation was reached, or `usize::MAX` once its set is known.
    reached: FxHashMap<RelationId, usize>,
    open: Vec<RelationId>,
    /// Each after those that it reads.
    found: Vec<Vec<RelationId>>,
}

impl Cycles {
    fn visit(
        &mut self,
        relation: RelationId,
        read_by: &dyn Fn(RelationId) -> Vec<RelationId>,
    ) -> usize {
        if let Some(&time) = self.reached.get(&relation) {
            return time;
        }
        let (time, start) = (self.reached.len(), self.open.len());
        self.reached.insert(relation, time);
        self.open.push(relation);
        let earliest = read_by(relation)
            .into_iter()
            .fold(time, |least, read| least.min(self.visit(read, read_by)));
        if earliest < time {
            return earliest;
        }
        let set = self.open.split_off(start);
        self.reached.extend(set.iter().map(|&member| (member, usize::MAX)));
        self.found.push(set);
        usize::MAX
    }
}

impl Scheduler<'_> {
    /// For relations that share `depth` loops, within one pass of those.
    fn arrange(&self, relations: &[RelationId], depth: usize) -> Option<Vec<Step>> {
        let read_by = |relation: RelationId| {
            let arrows = self.arrows[relation].iter();
            let open =
                arrows.filter(|it| it.depth >= depth && relations.binary_search(&it.from).is_ok());
            open.map(|arrow| arrow.from).collect()
        };
        let mut cycles = Cycles::default();
        relations.iter().for_each(|&relation| _ = cycles.visit(relation, &read_by));
        let mut groups: Vec<Group> = Vec::new();
        for set in cycles.found {
            let loop_of = |relation: &RelationId| {
                self.graph.model.relations[*relation].loops.get(depth).copied()
            };
            let shared_loop =
                loop_of(&set[0]).filter(|&id| set.iter().all(|it| loop_of(it) == Some(id)));
            let ways_from = |members: &FxHashSet<RelationId>| {
                let arrows = set.iter().flat_map(|&relation| &self.arrows[relation]);
                let carried = arrows.filter(|it| it.depth == depth && members.contains(&it.from));
                carried.fold(0, |ways, arrow| ways | arrow.ways)
            };
            let members = set.iter().copied().collect();
            let ways = ways_from(&members);
            match groups
                .last_mut()
                .filter(|last| shared_loop.is_some() && last.shared_loop == shared_loop)
            {
                Some(last) if (last.ways | ways | ways_from(&last.members)) & LATER == 0 => {
                    last.members.extend(members)
                }
                _ => groups.push(Group { members, shared_loop, ways }),
            }
        }
        groups.into_iter().map(|group| self.step(group, depth)).collect()
    }

    fn step(&self, Group { members, shared_loop, ways }: Group, depth: usize) -> Option<Step> {
        let mut sorted: Vec<RelationId> = members.iter().copied().collect();
        sorted.sort_unstable();
        let looped = match (shared_loop, &sorted[..]) {
            (None, &[only]) => Some(Step::Relation(only)),
            (Some(id), _) if ways != BOTH => self
                .arrange(&sorted, depth + 1)
                .map(|body| Step::Loop { id, is_reversed: ways == LATER, body }),
            _ => None,
        };
        let is_member = |&node: &NodeId| {
            members.contains(&self.graph.nodes[node].relation) && (self.is_chosen)(node)
        };
        let listed = || Step::Listed(self.graph.order.iter().copied().filter(is_member).collect());
        looped.or_else(|| (depth == 0).then(listed))
    }
}
