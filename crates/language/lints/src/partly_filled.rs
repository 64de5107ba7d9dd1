//! A container whose loops leave its first or its last element unassigned.

use rustc_hash::FxHashMap;
use stan_diagnostics::{Code, Diagnostic, Group, Severity};
use stan_program::{BinaryOp, BlockKind, Expr, ExprKind, Index, Origin, StmtKind, VariableId};
use stan_signatures::asks_for_sizes;

use crate::context::Facts;
use crate::patterns::{builtin, is_opaque_call, plain_variable};

pub static PARTLY_FILLED: Code = Code {
    name: "partly-filled",
    group: Group::Lint,
    summary: "A container is used whole, but its first or last element is never assigned.",
    explanation: "An element that nothing assigns is NaN, and so is any sum or density over the container. Assign the
element that the loop leaves out, or declare the container shorter.

```stan
vector[N] level;
level[1] = start;
for (n in 2:N) level[n] = level[n - 1] + step[n];
```

A container that is only saved with the draws gets a hint, or a warning where the data show that its
loop runs to another, smaller size.",
};

/// A variable, if any, plus a constant.
type Offset = (Option<VariableId>, i64);

type Values<'a> = &'a dyn Fn(VariableId) -> Option<i64>;

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    let gaps = facts.variables().filter_map(|id| Some((id, gap(facts, id, &|_| None)?)));
    findings.extend(report(facts, gaps, [Some(Severity::Hint), None]));
}

/// The containers that are filled up to another size than their own, which the data make smaller.
/// Without data that was a doubt about the index, and settling it must not hide the gap.
pub fn check_with_data(facts: &Facts, values: Values) -> Vec<Diagnostic> {
    let unreported = facts.variables().filter(|&id| gap(facts, id, &|_| None).is_none());
    let gaps = unreported.filter_map(|id| Some((id, gap(facts, id, values)?)));
    report(facts, gaps, [Some(Severity::Warning), Some(Severity::Hint)])
}

/// A container that is used whole gets a warning. The severities are those of the others.
fn report(
    facts: &Facts,
    gaps: impl Iterator<Item = (VariableId, String)>,
    [if_saved, otherwise]: [Option<Severity>; 2],
) -> Vec<Diagnostic> {
    let mut whole_reads = None;
    let finding = |(id, gap): (VariableId, String)| {
        let read = whole_reads.get_or_insert_with(|| find_whole_reads(facts)).get(&id);
        let variable = &facts.program[id];
        let is_saved = matches!(
            variable.origin,
            Origin::Block(BlockKind::TransformedParameters | BlockKind::GeneratedQuantities)
        );
        let name = &variable.name;
        let (severity, span, opening) = match read {
            Some(read) => (Severity::Warning, read.span, format!("all of `{name}` is used, but ")),
            None if is_saved => {
                (if_saved?, variable.span, format!("all of `{name}` is saved, but "))
            }
            None => (otherwise?, variable.span, String::new()),
        };
        let message = format!("{opening}`{name}[{gap}]` is never assigned");
        let finding = Diagnostic::new(&PARTLY_FILLED, severity, span, message)
            .with_help("assign that element too, or declare the container shorter");
        let place = facts[id].assignments.last()?.place?;
        Some(finding.with_related(place.span, "this leaves it out"))
    };
    gaps.filter_map(finding).collect()
}

/// The indices, as text, of elements that no assignment reaches.
fn gap(facts: &Facts, variable: VariableId, values: Values) -> Option<String> {
    let usage = &facts[variable];
    usage.assignments.first()?.place?;
    let places = usage.assignments.iter().map(|assignment| indices(assignment.place?));
    let places: Vec<Vec<&Index>> = places.collect::<Option<_>>()?;
    usage.declaration?.ty.sizes().into_iter().enumerate().find_map(|(axis, size)| {
        let spans = places.iter().map(|place| covered(facts, place.get(axis)?));
        let (firsts, lasts): (Vec<_>, Vec<_>) =
            spans.collect::<Option<Vec<_>>>()?.into_iter().unzip();
        let before = ":, ".repeat(axis);
        if firsts.iter().all(|first| matches!(first, Some((None, 2..)))) {
            return Some(format!("{before}1"));
        }
        let (base, end) = offset(size)?;
        let value = |(of, by): Offset| Some(of.map_or(Some(0), values)? + by);
        let is_less = |last: Offset| match last {
            (of, by) if of == base => by < end,
            (None, _) => false,
            _ => value(last)
                .zip(value((base, end)))
                .is_some_and(|(last, size)| 0 < last && last < size),
        };
        let falls_short = |last: &Option<Offset>| last.is_some_and(is_less);
        let is_fixed = |last: &Option<Offset>| base.is_some() && matches!(last, Some((None, _)));
        let is_short = lasts.iter().any(falls_short)
            && lasts.iter().all(|last| falls_short(last) || is_fixed(last));
        is_short.then(|| format!("{before}{}", facts.text(size.span)))
    })
}

/// The indices of `x[i][j]` or `x[i, j]`.
fn indices(place: &Expr) -> Option<Vec<&Index>> {
    match &place.kind {
        ExprKind::Variable(_) => Some(Vec::new()),
        ExprKind::Index(base, own) => {
            let mut all = indices(base)
                .filter(|all| all.iter().all(|index| matches!(index, Index::Single(_))))?;
            all.extend(own);
            Some(all)
        }
        _ => None,
    }
}

/// The least and the greatest value of an index, each where it is known.
fn covered(facts: &Facts, index: &Index) -> Option<(Option<Offset>, Option<Offset>)> {
    let end = |expr: &Expr, is_last: bool| {
        let (base, by) = offset(expr)?;
        match base.and_then(|base| facts[base].range) {
            Some((from, to)) => {
                offset(if is_last { to } else { from }).map(|(base, start)| (base, start + by))
            }
            None => Some((base, by)),
        }
    };
    let (first, last) = match index {
        Index::Single(only) => (Some(only), Some(only)),
        Index::Range(from, to) => (from.as_ref(), to.as_ref()),
        Index::Multiple(_) => return None,
    };
    Some((first.and_then(|first| end(first, false)), last.and_then(|last| end(last, true))))
}

fn offset(expr: &Expr) -> Option<Offset> {
    match &expr.kind {
        ExprKind::Int(n) => Some((None, i64::from(*n))),
        ExprKind::Variable(variable) => Some((Some(*variable), 0)),
        ExprKind::Binary(operator, left, right) => {
            match (operator, offset(left)?, offset(right)?) {
                (BinaryOp::Add, (base, a), (None, b)) | (BinaryOp::Add, (None, a), (base, b)) => {
                    Some((base, a + b))
                }
                (BinaryOp::Subtract, (base, a), (None, b)) => Some((base, a - b)),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The first place where each variable as a whole goes into a density, a reduction or the target.
fn find_whole_reads<'a>(facts: &Facts<'a>) -> FxHashMap<VariableId, &'a Expr> {
    fn note<'a>(expr: &'a Expr, reads: &mut FxHashMap<VariableId, &'a Expr>) {
        if let Some(variable) = plain_variable(expr) {
            reads.entry(variable).or_insert(expr);
        } else if let ExprKind::Binary(..) | ExprKind::Unary(..) = expr.kind {
            expr.for_each_child(&mut |child| note(child, reads));
        }
    }
    let mut reads = FxHashMap::default();
    for expr in &facts.operations {
        if let Some((_, arguments)) = builtin(expr)
            && expr.ty.is_scalar()
            && !asks_for_sizes(expr)
            && !is_opaque_call(expr)
        {
            arguments.iter().for_each(|argument| note(argument, &mut reads));
        }
    }
    for term in &facts.terms {
        if let StmtKind::TargetIncrement(value) = &term.stmt.kind {
            note(value, &mut reads);
        }
    }
    reads
}
