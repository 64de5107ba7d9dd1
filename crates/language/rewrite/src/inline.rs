//! Replacing a local variable by the expressions that were assigned to it.

use stan_program::{BinaryOp, Expr, ExprKind, Index, Origin, Stmt, StmtKind, Type, VariableId};

use crate::draft::Draft;
use crate::singly::{assign_ahead, assign_in_order, assign_singly, read_singly};
use crate::sites::{Frame, Site, Sites};
use crate::slice::{hidden_term, retain};
use crate::split::split_terms;
use crate::tree::*;

/// Definitions that use one another can double in size at each step.
const MOST_PARTS: usize = 500;
/// Other variables that may have to go first, one behind the other.
const MOST_BLOCKERS: usize = 16;

enum Obstacle {
    /// A definition reads this variable, which changes or goes out of scope before the use.
    Variable(VariableId),
    Other,
}

/// What a declaration or an assignment gave to the variable.
struct Definition<'a> {
    site: &'a Site<'a>,
    place: Vec<Expr>,
    value: Option<Expr>,
}

/// The statements without `variable`, if every use of it has a closed form.
pub fn inline(draft: &mut Draft, body: &[Stmt], variable: VariableId) -> Option<Vec<Stmt>> {
    let (mut body, mut waiting) = (body.to_vec(), vec![variable]);
    while let Some(&next) = waiting.last() {
        change_statements(&mut body, &mut |stmt| merge_branches(draft, stmt, next));
        // Only a sum over states gains enough to be worth more statements.
        let may_grow = !draft.states.is_empty();
        if may_grow {
            assign_singly(draft, &mut body, next);
            assign_in_order(draft, &mut body, next);
        }
        let depth = Sites::of(&body).writes(next).map(|site| assigned_depth(site.stmt)).max();
        split_terms(draft, &mut body, next, depth.unwrap_or(0));
        if may_grow {
            read_singly(draft, &mut body, next, depth.unwrap_or(0));
        }
        let mut outcome = inline_alone(draft, &body, next);
        let is_moved = may_grow
            && matches!(outcome, Err(Obstacle::Other))
            && assign_ahead(draft, &mut body, next);
        if is_moved {
            outcome = inline_alone(draft, &body, next);
        }
        match outcome {
            Ok(without) => (body, _) = (without, waiting.pop()),
            Err(Obstacle::Variable(blocker))
                if !waiting.contains(&blocker)
                    && waiting.len() < MOST_BLOCKERS
                    && draft.variable(blocker).origin != Origin::Loop =>
            {
                waiting.push(blocker);
            }
            // It may be out of the way now.
            Err(_) if is_moved && waiting.len() > 1 => _ = waiting.pop(),
            Err(_) => return None,
        }
    }
    Some(body)
}

fn assigned_depth(stmt: &Stmt) -> usize {
    match &stmt.kind {
        StmtKind::Assign { place, .. } => access(place).map_or(0, |(_, indices)| indices.len()),
        _ => 0,
    }
}

/// `if (c) x = a; else x = b;` becomes `x = c ? a : b;`.
fn merge_branches(draft: &Draft, stmt: &mut Stmt, variable: VariableId) {
    fn merged(draft: &Draft, stmt: &Stmt) -> Option<(Expr, Expr)> {
        match (&stmt.kind, &bodies(stmt)[..]) {
            (StmtKind::Assign { place, operator: None, value }, _) => {
                Some((place.clone(), value.clone()))
            }
            (StmtKind::If { condition, .. }, [[then], [otherwise]]) => {
                let ((place, then), (other, otherwise)) =
                    (merged(draft, then)?, merged(draft, otherwise)?);
                let value = conditional(condition.clone(), then, otherwise);
                (draft.text(&place) == draft.text(&other)).then_some((place, value))
            }
            _ => None,
        }
    }
    if let Some((place, value)) =
        merged(draft, stmt).filter(|(place, _)| place.root_variable() == Some(variable))
    {
        *stmt = assign(place, None, value, stmt.span);
    }
}

fn inline_alone(draft: &Draft, body: &[Stmt], variable: VariableId) -> Result<Vec<Stmt>, Obstacle> {
    let sites = Sites::of(body);
    let mut inliner = Inliner { draft, sites: &sites, variable, definitions: Vec::new() };
    let (mut result, mut order, mut outcome) = (body.to_vec(), 0, Ok(()));
    change_statements(&mut result, &mut |stmt| {
        if outcome.is_ok() {
            outcome = inliner.visit(stmt, &sites.all[order]);
        }
        order += 1;
    });
    retain(&mut result, &|stmt| !written_by(stmt).contains(&variable));
    outcome.map(|()| result)
}

struct Inliner<'a> {
    draft: &'a Draft<'a>,
    sites: &'a Sites<'a>,
    variable: VariableId,
    definitions: Vec<Definition<'a>>,
}

impl<'a> Inliner<'a> {
    fn visit(&mut self, stmt: &mut Stmt, site: &'a Site<'a>) -> Result<(), Obstacle> {
        let is_inside =
            |write: &Site| write.path.iter().any(|frame| std::ptr::eq(frame.stmt, site.stmt));
        let is_in_head =
            expressions(stmt).into_iter().any(|expr| variables_in(expr).contains(&self.variable));
        if is_loop(stmt) && is_in_head && self.sites.writes(self.variable).any(is_inside) {
            return Err(Obstacle::Other);
        }
        if !written_by(stmt).contains(&self.variable) {
            return expressions_mut(stmt).into_iter().try_for_each(|expr| self.expand(expr, site));
        }
        if hidden_term(self.draft, std::slice::from_ref(stmt)).is_some() {
            return Err(Obstacle::Other);
        }
        let (place, mut value) = match &stmt.kind {
            StmtKind::Assign { place, operator, value } => {
                let (_, indices) = access(place).ok_or(Obstacle::Other)?;
                if singles(indices).len() < indices.len() {
                    return Err(Obstacle::Other);
                }
                let combined =
                    |operator| binary(operator, place.clone(), value.clone(), place.ty.clone());
                (
                    singles(indices).into_iter().cloned().collect(),
                    Some(operator.map_or(value.clone(), combined)),
                )
            }
            StmtKind::Declare(declaration) => (Vec::new(), declaration.initial.clone()),
            _ => return Err(Obstacle::Other),
        };
        value.iter_mut().try_for_each(|value| self.expand(value, site))?;
        self.definitions.push(Definition { site, place, value });
        Ok(())
    }

    fn expand(&self, expr: &mut Expr, site: &Site) -> Result<(), Obstacle> {
        let parts = |expr: &Expr| {
            let mut count = 0;
            expr.walk(&mut |_| count += 1);
            count
        };
        let most = parts(expr).max(MOST_PARTS);
        self.substitute(expr, site)?;
        if parts(expr) > most { Err(Obstacle::Other) } else { Ok(()) }
    }

    fn substitute(&self, expr: &mut Expr, site: &Site) -> Result<(), Obstacle> {
        let is_use = access(expr).is_some_and(|(variable, _)| variable == self.variable);
        for child in children_mut(expr).into_iter().skip(usize::from(is_use)) {
            self.substitute(child, site)?;
        }
        if let Some((_, indices)) = access(expr).filter(|_| is_use) {
            let mut value = self.value_at(indices, site)?;
            if singles(indices).len() < indices.len() {
                let slices = indices[singles(indices).len()..].to_vec();
                value = expression(ExprKind::Index(value.into(), slices), expr.ty.clone());
            }

            *expr = value;
        }
        Ok(())
    }

    /// The latest definition that reaches the element, or a choice among those that may.
    fn value_at(&self, indices: &[Index], site: &Site) -> Result<Expr, Obstacle> {
        let mut choices = Vec::new();
        for definition in self.definitions.iter().rev() {
            let Some((conditions, value)) = self.reach(definition, &singles(indices), site)? else {
                continue;
            };
            let is_certain = conditions.is_empty();
            choices.extend(value.map(|value| (conditions, value)));
            if is_certain {
                let depth = definition.site.shared_depth(site);
                if !self.sites.stays_in_iteration(self.draft, self.variable, indices, site, depth) {
                    return Err(Obstacle::Other);
                }
                break;
            }
        }
        // Where not even the earliest applies, the program reads a variable that it never set.
        // A state's terms then fail as they would in Stan.
        let (conditions, earliest) = choices.last().ok_or(Obstacle::Other)?;
        let may_be_unset = !self.draft.states.is_empty()
            && earliest.ty == Type::Real
            && !conditions.is_empty()
            && conditions.iter().all(|condition| self.draft.is_fixed(condition));
        let earliest = match may_be_unset {
            true => call("not_a_number", Vec::new(), Type::Real),
            false => choices.pop().ok_or(Obstacle::Other)?.1,
        };
        Ok(choices.into_iter().rev().fold(earliest, |otherwise, (conditions, then)| {
            let all = conditions.into_iter().reduce(|left, right| test(left, BinaryOp::And, right));
            conditional(all.unwrap_or(integer(1)), then, otherwise)
        }))
    }

    /// The conditions under which a definition set the element, and to what. `None` if it never did.
    fn reach(
        &self,
        definition: &Definition,
        wanted: &[&Expr],
        site: &Site,
    ) -> Result<Option<Reached>, Obstacle> {
        let (draft, depth) = (self.draft, definition.site.shared_depth(site));
        let frames = &definition.site.path[depth..];
        if frames
            .first()
            .zip(site.path.get(depth))
            .is_some_and(|(one, other)| std::ptr::eq(one.stmt, other.stmt))
        {
            return Ok(None);
        }
        if definition.place.len() > wanted.len() {
            return Err(Obstacle::Other);
        }
        let mut bindings: Vec<(VariableId, Expr)> = Vec::new();
        let mut conditions = Vec::new();
        for frame in frames {
            if bodies(frame.stmt).into_iter().any(|body| jump_out(body).is_some()) {
                return Err(Obstacle::Other);
            }
            let carry = |expr| self.carry(expr, &bindings, self.site_of(frame), site);
            match &frame.stmt.kind {
                StmtKind::For { variable, from, to, .. } => {
                    let offset = |index| draft.difference(index, &counter(*variable));
                    let mut offsets = definition.place.iter().enumerate();
                    let (axis, offset) = offsets
                        .find_map(|(axis, index)| Some((axis, offset(index)?)))
                        .ok_or(Obstacle::Other)?;
                    let value = draft.sum(&[wanted[axis]], &[], -offset);
                    let size = draft
                        .declared_type(self.variable)
                        .and_then(|ty| ty.sizes().get(axis).copied());
                    let range = [carry(from)?, carry(to)?];
                    let whole = [
                        Some(integer(1 - offset)),
                        size.map(|size| draft.sum(&[size], &[], -offset)),
                    ];
                    match self.within(&value, range, whole, site) {
                        Some(unsettled) => conditions.extend(unsettled),
                        None => return Ok(None),
                    }
                    bindings.push((*variable, value));
                }
                StmtKind::If { condition, .. } if frame.arm == 0 => {
                    conditions.push(carry(condition)?)
                }
                StmtKind::If { condition, .. } => {
                    conditions.push(negation(carry(condition)?));
                }
                StmtKind::While { .. } | StmtKind::ForEach { .. } => return Err(Obstacle::Other),
                _ => {}
            }
        }
        for (index, &wanted) in definition.place.iter().zip(wanted) {
            let index = self.carry(index, &bindings, definition.site, site)?;
            match draft.difference(&index, wanted) {
                Some(0) => {}
                Some(_) => return Ok(None),
                None => conditions.push(test(wanted.clone(), BinaryOp::Equal, index)),
            }
        }
        let value = definition
            .value
            .as_ref()
            .map(|value| self.carry(value, &bindings, definition.site, site));
        let rest = wanted[definition.place.len()..].iter().copied();
        Ok(Some((conditions, value.transpose()?.map(|value| draft.element_at(&value, rest)))))
    }

    /// The tests that `value` lies in `range`, less those that `whole` or the loops around `site`
    /// settle. `None` if it lies outside.
    fn within(
        &self,
        value: &Expr,
        range: [Expr; 2],
        whole: [Option<Expr>; 2],
        site: &Site,
    ) -> Option<Vec<Expr>> {
        let draft = self.draft;
        let around = site.path.iter().find_map(|frame| match &frame.stmt.kind {
            StmtKind::For { variable, from, to, .. }
                if draft.is_fixed(from) && draft.is_fixed(to) =>
            {
                let offset = draft.difference(value, &counter(*variable))?;
                Some([from, to].map(|end| draft.sum(&[end], &[], offset)))
            }
            _ => None,
        });
        let mut tests = Vec::new();
        for (side, (sign, operator)) in
            [(1, BinaryOp::GreaterOrEqual), (-1, BinaryOp::LessOrEqual)].into_iter().enumerate()
        {
            let margin = |inner: &Expr| Some(sign * draft.difference(inner, &range[side])?);
            if margin(value).is_some_and(|margin| margin < 0) {
                return None;
            }
            let extremes =
                [Some(value), whole[side].as_ref(), around.as_ref().map(|ends| &ends[side])];
            if !extremes.into_iter().flatten().filter_map(margin).any(|margin| margin >= 0) {
                tests.push(test(value.clone(), operator, range[side].clone()));
            }
        }
        Some(tests)
    }

    fn site_of(&self, frame: &Frame) -> &'a Site<'a> {
        self.sites
            .all
            .iter()
            .find(|site| std::ptr::eq(site.stmt, frame.stmt))
            .expect("a frame is a statement")
    }

    /// What `expr` was at `origin`, written so that it means the same at `site`.
    fn carry(
        &self,
        expr: &Expr,
        bindings: &[(VariableId, Expr)],
        origin: &Site,
        site: &Site,
    ) -> Result<Expr, Obstacle> {
        let mut obstacle = None;
        for_each_access(expr, &mut |_, variable, indices| {
            let declaration = self.sites.writes(variable).next();
            let is_visible =
                declaration.is_none_or(|declaration| site.path.starts_with(&declaration.path));
            if variable == self.variable
                || !is_visible
                || !self.sites.is_final(self.draft, variable, indices, origin)
            {
                obstacle = Some(Obstacle::Variable(variable));
            }
        });
        let mut carried = expr.clone();
        replace(&mut carried, &mut |part| {
            let binding =
                bindings.iter().find(|(variable, _)| part.kind == ExprKind::Variable(*variable));
            binding.map(|(_, value)| value.clone())
        });
        obstacle.map_or(Ok(carried), Err)
    }
}

type Reached = (Vec<Expr>, Option<Expr>);
