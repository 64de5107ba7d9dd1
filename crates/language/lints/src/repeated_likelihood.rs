//! Observations that enter the target more than once.

use rustc_hash::FxHashMap;
use stan_dataflow::statements::{bodies, jump_out};
use stan_dataflow::{Entry, Factor, FactorKind, Frame, Term};
use stan_diagnostics::{Code, Diagnostic, Group, Span};
use stan_program::{BinaryOp, Expr, ExprKind, Index, Stmt, StmtKind, UnaryOp, VariableId};

use crate::context::Facts;
use crate::patterns::{argument_of, builtin, literal, plain_variable};

pub static REPEATED_LIKELIHOOD: Code = Code {
    name: "repeated-likelihood",
    group: Group::Lint,
    summary: "The same observations are counted more than once.",
    explanation: "`~` and `target +=` both add to the target, so stating a likelihood twice counts each observation
twice, and the intervals come out too narrow. A loop does the same to a container that lacks its index.

```stan
y ~ normal(mu, sigma);
target += normal_lpdf(y | mu, sigma);     // the same again
for (n in 1:N) y ~ normal(mu, sigma);     // all of y, N times: y[n] was meant
```

To weight a likelihood on purpose, multiply it: `target += 2 * normal_lpdf(y | mu, sigma);`.",
};

/// Longer statements, and more deeply nested ones, are not compared.
const MOST_TOKENS: usize = 200;
const DEEPEST: usize = 8;

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    let mut likelihoods = Vec::new();
    let mut counts = vec![0_u32; facts.program.variables.len()];
    for term in &facts.terms {
        for factor in facts.factors_of(term).iter().filter(|factor| is_added(facts, term, factor)) {
            let outcome = match builtin(factor.density.outcome) {
                Some((_, [transformed])) => transformed,
                _ => factor.density.outcome,
            };
            let subject = facts.subject(outcome, factor.frame);
            if let Some(data) = subject.filter(|&each| facts.is_given(each)) {
                counts[data.0 as usize] += 1;
                likelihoods.push((data, factor));
            }
        }
    }
    let (mut earlier, mut jumps) = (FxHashMap::default(), Jumps::default());
    for (data, factor) in likelihoods {
        let name = facts.name(data);
        let finding = if let Some(counter) = loop_without_index(facts, data, factor, &mut jumps) {
            let message = format!("all of `{name}` is counted again in each pass of this loop");
            let help =
                format!("write `{name}[{}]`, or move this out of the loop", facts.name(counter));
            Diagnostic::warning(&REPEATED_LIKELIHOOD, place(facts, factor), message).with_help(help)
        } else if counts[data.0 as usize] > 1
            && let Some(form) = Form::of(facts, data, factor, &mut jumps)
            && let Some(first) = earlier.insert(form, factor)
        {
            let message = format!("`{name}` already has this distribution, so it is counted twice");
            Diagnostic::warning(&REPEATED_LIKELIHOOD, place(facts, factor), message)
                .with_related(place(facts, first), "first stated here")
                .with_help("remove one of the two: `~` and `target +=` both add to the target")
        } else {
            continue;
        };
        findings.extend((facts.kind_of(factor) == FactorKind::Likelihood).then_some(finding));
    }
}

fn place<'a>(facts: &Facts<'a>, factor: &Factor<'a>) -> Span {
    facts.statement_in_blocks(factor.density.stmt, factor.frame).span
}

/// Whether each value of the density is certainly added. A stored one might be overwritten, or
/// only some of the stored ones might be picked.
fn is_added(facts: &Facts, term: &Term, factor: &Factor) -> bool {
    let is_whole_term = |store: VariableId| {
        plain_variable(argument_of("sum", term.value).unwrap_or(term.value)) == Some(store)
            && facts.definition(store).is_some()
    };
    factor.entry == Entry::Added
        && !factor.is_inner
        && !factor.density.is_tail
        && factor.density.stored_in().is_none_or(is_whole_term)
}

/// The counter of a loop over the positions of a container that is the outcome as a whole.
fn loop_without_index<'a>(
    facts: &Facts<'a>,
    data: VariableId,
    factor: &Factor<'a>,
    jumps: &mut Jumps,
) -> Option<VariableId> {
    let (outcome, _) = facts.as_passed(factor.density.outcome, factor.frame);
    plain_variable(outcome).filter(|&whole| whole == data)?;
    let (stmt, frame) = facts.around_factor(factor).next()?;
    let counter = counter_over(facts, data, stmt, frame)?;
    (!jumps.leave(stmt)).then_some(counter)
}

/// The counter of a loop from 1 to the first size of a container.
fn counter_over<'a>(
    facts: &Facts<'a>,
    data: VariableId,
    stmt: &'a Stmt,
    frame: Frame,
) -> Option<VariableId> {
    let StmtKind::For { variable, from, to, .. } = &stmt.kind else { return None };
    let size = *facts[data].declaration?.ty.sizes().first()?;
    let is_size = facts.as_passed(to, frame).0.kind == size.kind && literal(size) != Some(1.0);
    (is_size && literal(from) == Some(1.0)).then_some(*variable)
}

/// By loop, whether a `break` or a `continue` may skip a part of it.
#[derive(Default)]
struct Jumps(FxHashMap<Span, bool>);

impl Jumps {
    fn leave(&mut self, stmt: &Stmt) -> bool {
        *self.0.entry(stmt.span).or_insert_with(|| jump_out(bodies(stmt)[0]).is_some())
    }
}

/// A likelihood with the branches and loops around it, spelled so that `~` and `target +=` agree,
/// and so do a loop over the observations and its vectorised form.
struct Form<'f, 'a> {
    facts: &'f Facts<'a>,
    tokens: Vec<Token<'a>>,
    /// The loop over the observations, whose index is left out.
    position: Option<VariableId>,
    counters: Vec<VariableId>,
}

#[derive(PartialEq, Eq, Hash)]
enum Token<'a> {
    Number(u64),
    /// With the number of assignments before it, since each gives it a new value.
    Variable(VariableId, Frame, usize),
    Counter(usize),
    Call(&'a str, usize),
    Unary(UnaryOp),
    Binary(BinaryOp),
    Index(usize),
    Range(bool, bool),
    Arm(Span, Frame),
}

impl<'f, 'a> Form<'f, 'a> {
    /// Nothing where two equal spellings might not be the same likelihood.
    fn of(
        facts: &'f Facts<'a>,
        data: VariableId,
        factor: &Factor<'a>,
        jumps: &mut Jumps,
    ) -> Option<Vec<Token<'a>>> {
        let Factor { density, frame, .. } = *factor;
        let mut form = Form { facts, tokens: Vec::new(), position: None, counters: Vec::new() };
        let around: Vec<_> = facts.around_factor(factor).take(DEEPEST + 1).collect();
        if around.len() > DEEPEST {
            return None;
        }
        for &(stmt, at) in around.iter().rev() {
            match &stmt.kind {
                StmtKind::If { then, otherwise, .. } => {
                    let inner = if at == frame { density.stmt.span } else { place(facts, factor) };
                    let holds = |arm: &Span| {
                        arm.file == inner.file && arm.range.contains_range(inner.range)
                    };
                    let arm =
                        std::iter::once(then).chain(otherwise).map(|arm| arm.span).find(holds)?;
                    form.tokens.push(Token::Arm(arm, at));
                }
                StmtKind::For { variable, from, to, .. } => {
                    if jumps.leave(stmt) {
                        return None;
                    } else if form.position.is_none()
                        && counter_over(facts, data, stmt, at).is_some()
                    {
                        form.position = Some(*variable);
                    } else {
                        form.counters.push(*variable);
                        form.add_all([from, to], at)?;
                    }
                }
                _ => return None,
            }
        }
        form.tokens.push(Token::Call(density.family, density.arguments.len()));
        form.add_all(std::iter::once(density.outcome).chain(density.arguments), frame)?;
        Some(form.tokens)
    }

    fn add_all(&mut self, parts: impl IntoIterator<Item = &'a Expr>, frame: Frame) -> Option<()> {
        parts.into_iter().try_for_each(|part| self.add(part, frame))
    }

    fn add(&mut self, expr: &'a Expr, frame: Frame) -> Option<()> {
        let (expr, frame) = self.facts.as_passed(expr, frame);
        let token = match &expr.kind {
            _ if self.tokens.len() > MOST_TOKENS => return None,
            ExprKind::Int(_) | ExprKind::Real(_) => Token::Number(literal(expr)?.to_bits()),
            &ExprKind::Variable(variable) => self.variable(variable, expr.span, frame),
            ExprKind::Unary(operator, _) => Token::Unary(*operator),
            ExprKind::Binary(operator, ..) => Token::Binary(*operator),
            ExprKind::Call(_, arguments) => {
                Token::Call(self.facts.program.called(expr)?.0, arguments.len())
            }
            ExprKind::Index(base, indices) => {
                if let [Index::Single(only)] = &indices[..]
                    && self.position.is_some()
                    && plain_variable(self.facts.as_passed(only, frame).0) == self.position
                {
                    return self.add(base, frame);
                }
                self.tokens.extend(indices.iter().map(|index| match index {
                    Index::Range(from, to) => Token::Range(from.is_some(), to.is_some()),
                    _ => Token::Index(1),
                }));
                Token::Index(indices.len())
            }
            _ => return None,
        };
        self.tokens.push(token);
        let mut outcome = Some(());
        expr.for_each_child(&mut |child| outcome = outcome.and_then(|()| self.add(child, frame)));
        outcome
    }

    fn variable(&self, variable: VariableId, read: Span, frame: Frame) -> Token<'a> {
        if let Some(depth) = self.counters.iter().position(|&counter| counter == variable) {
            return Token::Counter(depth);
        } else if self.position == Some(variable) {
            return Token::Counter(usize::MAX);
        }
        let assignments = &self.facts[variable].assignments;
        let earlier =
            assignments.partition_point(|each| each.value.span.range.end() <= read.range.start());
        Token::Variable(variable, frame, earlier)
    }
}
