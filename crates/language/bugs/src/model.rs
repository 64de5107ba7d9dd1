//! A parsed model: its relations, each with the loops around it.

use stan_diagnostics::Span;

use crate::vocabulary::{Distribution, Function, function};

pub type VariableId = usize;
pub type LoopId = usize;
pub type RelationId = usize;

#[derive(Clone, Default)]
pub struct Model {
    /// The word `model`.
    pub keyword: Span,
    pub(crate) variables: Vec<Variable>,
    pub(crate) loops: Vec<Loop>,
    pub(crate) relations: Vec<Relation>,
    /// The comments outside the blocks, and those that no statement follows.
    pub(crate) heading: Vec<String>,
    /// How many expressions there are, once they are numbered.
    pub(crate) expressions: usize,
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub span: Span,
    /// How many indices it takes, where it is ever written with some.
    pub rank: Option<usize>,
    /// The sizes in its `var` declaration.
    pub declared: Option<Vec<Expr>>,
}

#[derive(Clone)]
pub(crate) struct Loop {
    pub counter: String,
    pub span: Span,
    pub over: Expr,
    pub comments: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Relation {
    pub span: Span,
    /// From the outermost.
    pub loops: Vec<LoopId>,
    pub variable: VariableId,
    pub target: Expr,
    pub definition: Definition,
    pub is_in_data_block: bool,
    pub comments: Vec<String>,
}

#[derive(Clone)]
pub(crate) enum Definition {
    Logical(Expr),
    Stochastic(Box<Stochastic>),
}

/// A lower and an upper end.
pub(crate) type Ends = [Option<Expr>; 2];

#[derive(Clone)]
pub(crate) struct Stochastic {
    pub distribution: &'static Distribution,
    pub span: Span,
    pub arguments: Vec<Expr>,
    pub truncation: Ends,
    /// Where the truncation was written `I(,)`.
    pub old_truncation: Option<Span>,
    /// The distribution's own, narrowed by the truncation.
    pub support: Ends,
    pub censoring: Option<Censoring>,
}

/// Another relation in the same loops, whose outcome tells in which interval this one lies.
#[derive(Clone)]
pub(crate) struct Censoring {
    pub indicator: RelationId,
    pub ends: [Expr; 2],
}

#[derive(Clone)]
pub(crate) struct Expr {
    pub id: usize,
    pub span: Span,
    pub kind: Kind,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Number(f64),
    Counter(LoopId),
    /// An index that is left empty is `None`.
    Variable(VariableId, Vec<Option<Expr>>),
    /// Operators are functions too.
    Call(&'static Function, Vec<Expr>),
    /// Such as `pnorm`: `d`, `p`, `q`, or `l` for the log density.
    OfDistribution(char, &'static Distribution, Vec<Expr>),
}

impl Expr {
    pub fn new(span: Span, kind: Kind) -> Expr {
        Expr { id: 0, span, kind }
    }

    pub fn call(span: Span, name: &str, arguments: Vec<Expr>) -> Expr {
        Expr::new(span, Kind::Call(function(name).expect("it is in the table"), arguments))
    }

    pub fn called(&self) -> Option<(&'static str, &[Expr])> {
        let Kind::Call(function, arguments) = &self.kind else { return None };
        Some((function.name(), arguments))
    }

    pub fn literal(&self) -> Option<f64> {
        match (&self.kind, self.called()) {
            (Kind::Number(number), _) => Some(*number),
            (_, Some(("unary -", [operand]))) => Some(-operand.literal()?),
            _ => None,
        }
    }

    pub fn indices(&self) -> &[Option<Expr>] {
        if let Kind::Variable(_, indices) = &self.kind { indices } else { &[] }
    }

    pub fn variable(&self) -> Option<VariableId> {
        if let Kind::Variable(variable, _) = self.kind { Some(variable) } else { None }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        let arguments = match &self.kind {
            Kind::Call(_, arguments) | Kind::OfDistribution(_, _, arguments) => &arguments[..],
            _ => &[],
        };
        self.indices().iter().flatten().chain(arguments)
    }

    pub fn walk<'e>(&'e self, visit: &mut impl FnMut(&'e Expr)) {
        visit(self);
        self.parts().for_each(|part| part.walk(visit));
    }

    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.parts().any(|part| part.any(test))
    }

    pub fn has_counter(&self) -> bool {
        self.any(&|part| matches!(part.kind, Kind::Counter(_)))
    }

    /// Changes the parts before the whole.
    pub fn change(&mut self, change: &mut impl FnMut(&mut Expr)) {
        match &mut self.kind {
            Kind::Variable(_, indices) => {
                indices.iter_mut().flatten().for_each(|index| index.change(change))
            }
            Kind::Call(_, arguments) | Kind::OfDistribution(_, _, arguments) => {
                arguments.iter_mut().for_each(|argument| argument.change(change))
            }
            Kind::Number(_) | Kind::Counter(_) => {}
        }
        change(self);
    }

    /// Whether both are written alike.
    pub fn is_same(&self, other: &Expr) -> bool {
        let are_heads_same = match (&self.kind, &other.kind) {
            (Kind::Number(a), Kind::Number(b)) => a == b,
            (Kind::Counter(a), Kind::Counter(b)) => a == b,
            (Kind::Variable(a, left), Kind::Variable(b, right)) => {
                a == b && left.iter().map(Option::is_some).eq(right.iter().map(Option::is_some))
            }
            (Kind::Call(a, _), Kind::Call(b, _)) => a.name() == b.name(),
            _ => false,
        };
        are_heads_same
            && self.parts().count() == other.parts().count()
            && self.parts().zip(other.parts()).all(|(a, b)| a.is_same(b))
    }
}

impl Relation {
    pub fn stochastic(&self) -> Option<&Stochastic> {
        if let Definition::Stochastic(it) = &self.definition { Some(it) } else { None }
    }

    /// The target, and what the user wrote on the right.
    pub fn expressions(&self) -> Vec<&Expr> {
        let mut all = vec![&self.target];
        match &self.definition {
            Definition::Logical(value) => all.push(value),
            Definition::Stochastic(it) => {
                all.extend(it.arguments.iter().chain(it.truncation.iter().flatten()))
            }
        }
        all
    }
}

impl Model {
    /// Visits every expression that the user wrote, and its parts.
    pub(crate) fn walk<'m>(&'m self, visit: &mut impl FnMut(&'m Expr)) {
        let declared = self.variables.iter().flat_map(|it| it.declared.iter().flatten());
        let ranges = self.loops.iter().map(|it| &it.over);
        let relations = self.relations.iter().flat_map(Relation::expressions);
        declared.chain(ranges).chain(relations).for_each(|expr| expr.walk(visit));
    }

    /// Where an index runs to: `N` for `1:N`, and for the counter of a loop over it.
    pub(crate) fn end_of<'m>(&'m self, index: &'m Expr) -> Option<&'m Expr> {
        let range = if let Kind::Counter(id) = index.kind { &self.loops[id].over } else { index };
        let (":", [_, end]) = range.called()? else { return None };
        Some(end)
    }

    /// For each variable and each of its indices, what it is declared to reach or runs to.
    pub(crate) fn ends(&self) -> Vec<Vec<Vec<&Expr>>> {
        let mut ends = Vec::new();
        for variable in &self.variables {
            let declared = |axis| variable.declared.iter().flat_map(move |sizes| sizes.get(axis));
            let axes = 0..variable.rank.unwrap_or(0);
            ends.push(axes.map(|axis| declared(axis).collect()).collect::<Vec<Vec<_>>>());
        }
        self.walk(&mut |expr| {
            let Kind::Variable(variable, indices) = &expr.kind else { return };
            for (found, index) in ends[*variable].iter_mut().zip(indices) {
                found.extend(index.as_ref().and_then(|index| self.end_of(index)));
            }
        });
        ends
    }
}
