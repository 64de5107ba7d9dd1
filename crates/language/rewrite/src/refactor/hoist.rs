//! Moving a computation on data alone to `transformed data`, where it runs once.

use stan_program::{BlockKind, Expr, ExprKind, Origin, Stmt, StmtKind, Type, VariableId};
use stan_signatures::{Trait, asks_for_sizes, call_with};
use stan_syntax::SyntaxKind;

use super::safety::Risk;
use super::selection::{holds, may_be_skipped};
use super::{Request, bytes};
use crate::Rewrite;
use crate::print::FileEdits;
use crate::sites::Site;
use crate::tree::*;

/// The loops and branches that a moved expression takes with it.
#[derive(Default)]
struct Controls {
    /// Such as `for (n in 1:N)`, from the outermost inwards.
    heads: Vec<String>,
    /// The counters that the expression reads, each with its number of values.
    counters: Vec<(VariableId, Expr)>,
}

fn computes(expr: &Expr) -> bool {
    let (mut works, mut has_input) = (false, false);
    expr.walk(&mut |part| {
        let is_call = matches!(part.kind, ExprKind::Call(..))
            && !asks_for_sizes(part)
            && call_with(Trait::Repeats, part).is_none();
        works |= is_call || matches!(part.kind, ExprKind::Binary(..)) && part.ty != Type::Int;
        has_input |= matches!(part.kind, ExprKind::Variable(_));
    });
    works && has_input
}

impl<'a> Request<'a> {
    fn follows_parameters(&self) -> bool {
        self.region.block > Some(BlockKind::Parameters)
    }

    fn add_to_transformed_data(&self, edits: &mut FileEdits, code: &str) -> Option<()> {
        edits.add_to_block(&self.checked.parse, SyntaxKind::TransformedDataBlock, false, code)
    }

    /// Moves the variable that is declared at the selection, with all that sets it.
    pub(super) fn hoist_variable(&self) -> Option<Rewrite> {
        let kind = self
            .region
            .block
            .filter(|kind| matches!(kind, BlockKind::TransformedParameters | BlockKind::Model))?;
        let site = self.enclosing().next().filter(|site| site.path.is_empty())?;
        let StmtKind::Declare(declaration) = &site.stmt.kind else { return None };
        let moved = self.statements_behind(declaration.variable)?;
        if !self.drops_only_constants() || self.draft.assignments(declaration.variable).is_empty() {
            return None;
        }
        let (mut edits, mut lines) = (self.edits(), Vec::new());
        for span in moved.chunk_by(|one, next| one.span == next.span).map(|shared| shared[0].span) {
            let (comments, beside) = edits.take_declaration(self.draft.block(kind)?, span);
            let inside =
                stan_syntax::tokenize(self.written(span)).filter(|(kind, _)| kind.is_comment());
            let inside: usize =
                inside.map(|(_, range)| usize::from(range.len()) + "\n".len()).sum();
            let text =
                format!("{}{} {beside}", &comments[..comments.len() - inside], self.written(span));
            lines.push(edits.as_code(text.trim_end(), bytes(span).start));
        }
        self.add_to_transformed_data(&mut edits, &lines.join("\n"))?;
        let name = self.draft.name(declaration.variable);
        self.offer(format!("Move `{name}` to `transformed data`"), edits)
    }

    /// The block's own statements that give a variable its value, if they do nothing else, need
    /// only data, and finish before anything else reads what they set.
    fn statements_behind(&self, variable: VariableId) -> Option<Vec<&'a Stmt>> {
        let (body, mut needed) = (self.region.body, Variables::from([variable]));
        let sets: Vec<Variables> = body
            .iter()
            .map(|stmt| assigned_in(stmt).into_iter().chain(written_by(stmt)).collect())
            .collect();
        let mut is_moved = vec![false; body.len()];
        while let Some(next) =
            (0..body.len()).find(|&at| !is_moved[at] && !sets[at].is_disjoint(&needed))
        {
            let stmt = &body[next];
            is_moved[next] = true;
            let mut only_computes = true;
            stmt.walk(&mut |inner| {
                use StmtKind::*;
                only_computes &= !matches!(
                    inner.kind,
                    Tilde(_)
                        | TargetIncrement(_)
                        | JacobianIncrement(_)
                        | Call(_)
                        | Print(_)
                        | Reject(_)
                        | FatalError(_)
                        | Profile { .. }
                ) && expressions(inner).into_iter().all(|expr| self.is_pure(expr));
            });
            let shared = body.iter().filter(|other| other.span == stmt.span).flat_map(written_by);
            needed.extend(
                named_in(stmt)
                    .into_iter()
                    .chain(shared)
                    .filter(|&id| !self.draft.flow.is_given(id)),
            );
            let is_movable = |&id: &VariableId| {
                !self.draft.flow[id].varies && self.sites.writes(id).next().is_some()
            };
            (only_computes && needed.iter().all(is_movable)).then_some(())?;
        }
        let mut read_early = Variables::new();
        for (at, stmt) in body.iter().enumerate() {
            match is_moved[at] {
                true => sets[at].is_disjoint(&read_early).then_some(())?,
                false => read_early.extend(named_in(stmt)),
            }
        }
        Some(
            body.iter()
                .zip(is_moved)
                .filter_map(|(stmt, is_moved)| is_moved.then_some(stmt))
                .collect(),
        )
    }

    /// Moves the selected expression, or the largest around the cursor that needs only data.
    pub(super) fn hoist_expression(&self) -> Option<Rewrite> {
        let (site, nesting) = self.nesting().filter(|_| self.follows_parameters())?;
        let depths = match self.selection.range.is_empty() {
            true => 0..nesting.len(),
            false => self.selected_value()?.1.len() - 1..nesting.len(),
        };
        let is_given =
            |&id: &VariableId| self.draft.flow.is_given(id) || self.draft.flow[id].range.is_some();
        let is_place = |part: &Expr| matches!(&site.stmt.kind, StmtKind::Assign { place, .. } if holds(place.span, part.span));
        let (value, controls) = depths.into_iter().find_map(|depth| {
            let value = nesting[depth];
            let is_data = variables_in(value).iter().all(is_given) && self.is_pure(value);
            (is_data && computes(value) && !is_place(value)).then_some(())?;
            Some((value, self.controls(site, &nesting[..=depth])?))
        })?;

        let element = self.sized_type(value, |id| self.draft.flow.is_given(id))?;
        // A size is evaluated outside the branches, where a formula may give a negative one.
        if !controls.heads.is_empty() && element.contains(['-', '(']) {
            return None;
        }
        let name =
            self.free_name(self.name_after_call(value).as_deref().unwrap_or("precomputed"), "");
        let sizes = self.draft.list(controls.counters.iter().map(|(_, count)| count));
        let indices: Vec<&str> =
            controls.counters.iter().map(|(id, _)| self.draft.name(*id)).collect();
        let place = if indices.is_empty() {
            name.clone()
        } else {
            format!("{name}[{}]", indices.join(", "))
        };
        let ty = match (indices.len(), &value.ty, element.strip_prefix("array[")) {
            (0, ..) => element.clone(),
            (1, Type::Real, _) => format!("vector[{sizes}]"),
            (_, _, Some(rest)) => format!("array[{sizes}, {rest}"),
            _ => format!("array[{sizes}] {element}"),
        };
        let mut edits = self.edits();
        let assigned = edits
            .as_code(&format!("{place} = {};", self.written(value.span)), bytes(value.span).start);
        let code = match controls.heads.is_empty() {
            true => format!("{ty} {assigned}"),
            false => {
                let nested =
                    controls.heads.iter().rfold(assigned, |inner, head| edits.braced(head, &inner));
                format!("{ty} {name};\n{nested}")
            }
        };
        self.add_to_transformed_data(&mut edits, &code)?;
        edits.replace(bytes(self.with_parentheses(value.span)), place);
        let shown = self.checked.sources.excerpt(value.span, 30);
        self.offer(format!("Move `{shown}` to `transformed data`"), edits)
    }

    /// What must stand around the expression for it to be evaluated for each value of its counters,
    /// and to fail only where the model did.
    fn controls(&self, site: &Site, nesting: &[&Expr]) -> Option<Controls> {
        let (value, flow) = (*nesting.last()?, &self.draft.flow);
        let (read, may_fail) = (variables_in(value), self.risk(value) != Risk::None);
        // A failure in `generated quantities` only costs a draw its values.
        let is_spared =
            may_be_skipped(nesting) || self.region.block == Some(BlockKind::GeneratedQuantities);
        if may_fail && is_spared {
            return None;
        }
        let mut controls = Controls::default();
        for frame in &site.path {
            let is_known = |expr: &Expr, counters: &[(VariableId, Expr)]| {
                let is_counter = |id| counters.iter().any(|(counter, _)| *counter == id);
                self.is_pure(expr)
                    && variables_in(expr).into_iter().all(|id| flow.is_given(id) || is_counter(id))
            };
            if may_fail && is_loop(frame.stmt) && jump_out(bodies(frame.stmt)[0]).is_some() {
                return None;
            }
            match &frame.stmt.kind {
                StmtKind::For { variable, from, to, .. } if read.contains(variable) => {
                    let is_safe =
                        may_fail && controls.heads.is_empty() || self.risk(to) == Risk::None;
                    (matches!(from.kind, ExprKind::Int(1..)) && is_known(to, &[]) && is_safe)
                        .then_some(())?;
                    let range = self.written(from.span.cover(self.with_parentheses(to.span)));
                    controls.heads.push(format!("for ({} in {range})", self.draft.name(*variable)));
                    controls.counters.push((*variable, self.passes(&integer(1), to).0));
                }
                _ if !may_fail => {}
                StmtKind::For { from, to, .. } if self.passes(from, to).1 => {}
                StmtKind::For { from, to, .. } => {
                    let runs = self.runs(from, to);
                    is_known(&runs, &controls.counters).then_some(())?;
                    controls.heads.push(format!("if ({})", self.draft.text(&runs)));
                }
                StmtKind::If { condition, .. } if is_known(condition, &controls.counters) => {
                    let condition = if frame.arm == 0 {
                        condition.clone()
                    } else {
                        negation(condition.clone())
                    };
                    controls.heads.push(format!("if ({})", self.draft.text(&condition)));
                }
                StmtKind::Block(_) | StmtKind::Profile { .. } => {}
                _ => return None,
            }
        }
        let counters = read.iter().filter(|&&id| self.variable(id).origin == Origin::Loop);
        (counters.count() == controls.counters.len()).then_some(controls)
    }
}
