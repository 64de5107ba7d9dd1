//! Integers whose elements are linked in any way, which only the data may show.
//!
//! The new program numbers the elements. In `transformed data` it goes through the model's loops to
//! list those that each term uses, and plans the order in which to sum them out. The model then
//! fills a table for each term, and variable elimination sums them.

mod scopes;
mod text;
mod units;

use stan_diagnostics::Span;
use stan_program::{BinaryOp, Expr, ExprKind, Index, Stmt, StmtKind, Type, VariableId};

use super::library::Library;
use super::member::Member;
use super::regions::Footprint;
use crate::draft::Draft;
use crate::tree::*;
pub use text::parts;

pub struct Network {
    pub members: Vec<Member>,
    /// For each member, the array of its elements' numbers.
    numbers: Vec<VariableId>,
    /// For each dimension over independent units, the axis that it is in each member.
    unit_axes: Vec<Vec<usize>>,
    pub library: Library,
    /// The members' names, joined.
    name: String,
    /// By the elements' numbers: the least value, the number of values, and the value being tried.
    least: VariableId,
    count: VariableId,
    value: VariableId,
    /// A row for each table, before and after planning.
    scopes: VariableId,
    plan: VariableId,
    /// The cells of all the tables.
    table: VariableId,
    /// The counters over the terms, and over a term's cells and elements.
    term: VariableId,
    cell: VariableId,
    element: VariableId,
}

impl Network {
    pub fn new(draft: &mut Draft, members: Vec<Member>, footprints: &[&Footprint]) -> Network {
        let names: Vec<String> =
            members.iter().map(|member| draft.name(member.latent.variable).to_owned()).collect();
        let numbered = |(member, name): (&Member, &String)| {
            let ty = Type::Int.array_of(member.latent.sizes.len());
            draft.add_for(member.latent.variable, &format!("{name}_at"), ty)
        };
        let numbers = members.iter().zip(&names).map(numbered).collect();
        let name = if names.len() > 2 { "state".to_owned() } else { names.join("_") };
        let first = members[0].latent.variable;
        let mut add = |role: &str, ty| draft.add_for(first, &format!("{name}_{role}"), ty);
        let [least, count, value] =
            ["least", "count", "value"].map(|role| add(role, Type::Int.array_of(1)));
        let [scopes, plan] = ["scopes", "plan"].map(|role| add(role, Type::Int.array_of(2)));
        let [term, cell, element] = ["term", "cell", "element"].map(|role| add(role, Type::Int));
        let table = add("lprob", Type::Vector);
        Network {
            unit_axes: units::axes(draft, &members, footprints),
            library: Library::for_networks(draft),
            members,
            numbers,
            name,
            least,
            count,
            value,
            scopes,
            plan,
            table,
            term,
            cell,
            element,
        }
    }

    fn position(&self, variable: VariableId) -> Option<usize> {
        self.members.iter().position(|member| member.latent.variable == variable)
    }

    pub fn holds(&self, footprint: &Footprint) -> bool {
        footprint.variables.iter().any(|&variable| self.position(variable).is_some())
    }

    /// The sizes of the dimensions over independent units.
    pub fn units(&self) -> Vec<Expr> {
        self.unit_axes.iter().map(|axes| self.members[0].latent.sizes[axes[0]].clone()).collect()
    }

    /// The cell that a region's terms go to.
    pub fn cell(&self, draft: &Draft) -> Expr {
        draft.element(&draft.read(self.table), &counter(self.cell))
    }

    /// All the cells of the latest term.
    pub fn cells(&self, draft: &Draft) -> Expr {
        let [first, last] = self.ends(draft).map(Some);
        let range = vec![Index::Range(first, last)];
        expression(ExprKind::Index(draft.read(self.table).into(), range), Type::Vector)
    }

    fn ends(&self, draft: &Draft) -> [Expr; 2] {
        let row = draft.element(&draft.read(self.plan), &counter(self.term));
        [1, 2].map(|column| draft.element(&row, &integer(column)))
    }

    fn call(&self, role: &str, arguments: Vec<Expr>) -> Expr {
        call(&self.library.name(role), arguments, Type::Int.array_of(1))
    }

    fn next_term(&self, span: Span) -> Stmt {
        assign(counter(self.term), Some(BinaryOp::Add), integer(1), span)
    }

    /// Repeats a region for each combination of the values of the elements that it uses.
    pub fn over_cells(&self, draft: &Draft, mut region: Vec<Stmt>, span: Span) -> Vec<Stmt> {
        change_expressions(&mut region, &mut |expr| self.read_values(draft, expr));
        if jump_out(&region).is_some() {
            // A jump in the loop that sets the values would make them seem to follow the parameters.
            region = vec![repeat(self.element, integer(1), integer(1), region, span)];
        }
        region.insert(0, self.next_combination(draft, span));
        let [first, last] = self.ends(draft);
        vec![self.next_term(span), repeat(self.cell, first, last, region, span)]
    }

    /// Counts on as an odometer does. Between terms, each element is at its greatest value. Values
    /// that were copied from data would pass for observations.
    fn next_combination(&self, draft: &Draft, span: Span) -> Stmt {
        let [value, least, count] = [self.value, self.least, self.count]
            .map(|array| draft.element(&draft.read(array), &counter(self.element)));
        let is_within = test(value.clone(), BinaryOp::Less, draft.sum(&[&least, &count], &[], 0));
        let body = vec![
            assign(value.clone(), Some(BinaryOp::Add), integer(1), span),
            branch(is_within, vec![Stmt { kind: StmtKind::Break, span }], Vec::new(), span),
            assign(value, Some(BinaryOp::Subtract), count, span),
        ];
        let row = draft.element(&draft.read(self.plan), &counter(self.term));
        let (container, body) = (self.call("elements", vec![row]), braces(body, span).into());
        Stmt { kind: StmtKind::ForEach { variable: self.element, container, body }, span }
    }

    fn values_of(&self, draft: &Draft, numbers: Expr) -> Expr {
        let (ty, span) = (numbers.ty.clone(), numbers.span);
        let index = if ty.is_scalar() { Index::Single(numbers) } else { Index::Multiple(numbers) };
        Expr { span, ..expression(ExprKind::Index(draft.read(self.value).into(), vec![index]), ty) }
    }

    /// `z[i]` becomes `value[z_at[i]]`, whose index fails where the user's would.
    fn read_values(&self, draft: &Draft, expr: &mut Expr) {
        let member = access(expr).and_then(|(variable, _)| self.position(variable));
        for child in children_mut(expr).into_iter().skip(usize::from(member.is_some())) {
            self.read_values(draft, child);
        }
        if let Some(member) = member {
            let mut numbers = expr.clone();
            match &mut numbers.kind {
                ExprKind::Index(base, _) => base.kind = ExprKind::Variable(self.numbers[member]),
                whole => *whole = ExprKind::Variable(self.numbers[member]),
            }
            *expr = self.values_of(draft, numbers);
        }
    }
}
