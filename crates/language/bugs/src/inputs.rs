//! What a model's text alone says about its data.

use stan_diagnostics::Span;

use crate::model::*;

/// A variable that the data may give, as far as the model alone describes it.
pub struct Input<'m> {
    pub name: &'m str,
    pub span: Span,
    /// For each index, the variable at which a loop over it ends, if there is one.
    pub sizes: Vec<Option<&'m str>>,
    /// Whether no relation defines it.
    pub is_required: bool,
    /// Where it is itself an index: the variable at which a loop over that index ends.
    pub counts_to: Option<&'m str>,
}

impl Model {
    /// For an input that indexes groups, a place that tells the groups apart by their numbers: it
    /// computes with the input, picks one group, or relates a group to its neighbour.
    pub fn numbering_matters(&self, group: &Input) -> Option<Span> {
        let inputs = self.inputs();
        let is_group =
            |expr: &Expr| expr.variable().is_some_and(|it| inputs[it].name == group.name);
        let is_all = |range: &Expr| matches!(range.called(), Some((":", [first, last])) if first.literal() == Some(1.0) && last.variable().is_some());
        let is_counted = |expr: &Expr| {
            let end = self.end_of(expr).and_then(Expr::variable).map(|it| inputs[it].name);
            matches!(expr.kind, Kind::Counter(_)) && end == group.counts_to
        };
        let is_even = |index: &Expr| match index.kind {
            Kind::Counter(id) => is_all(&self.loops[id].over),
            _ => is_group(index) || is_all(index),
        };
        let mut arguments = self.relations.iter().flat_map(Relation::expressions);
        let mut found = arguments.find(|it| is_group(it) || is_counted(it)).map(|it| it.span);
        self.walk(&mut |expr| {
            let telling = match &expr.kind {
                Kind::Variable(variable, indices) => {
                    let axes = indices.iter().zip(&inputs[*variable].sizes);
                    let mut along = axes.filter_map(|(index, size)| Some((index.as_ref()?, *size)));
                    let tells = |(index, size): &(&Expr, _)| match *size == group.counts_to {
                        true => !is_even(index),
                        false => is_group(index),
                    };
                    along.find(tells).map(|(index, _)| index)
                }
                _ => expr.parts().find(|part| is_group(part) || is_counted(part)),
            };
            found = found.or(telling.map(|it| it.span));
        });
        found
    }

    pub fn inputs(&self) -> Vec<Input<'_>> {
        let named = |ends: &Vec<&Expr>| {
            let end = ends.iter().find(|end| end.variable().is_some() && end.indices().is_empty());
            Some(self.variables[end?.variable()?].name.as_str())
        };
        let mut inputs: Vec<Input> = (self.variables.iter().zip(self.ends()))
            .map(|(Variable { name, span, .. }, ends)| Input {
                name,
                span: *span,
                sizes: ends.iter().map(named).collect(),
                is_required: true,
                counts_to: None,
            })
            .collect();
        self.relations.iter().for_each(|it| inputs[it.variable].is_required = false);
        self.walk(&mut |expr| {
            let Kind::Variable(variable, indices) = &expr.kind else { return };
            for (axis, index) in indices.iter().enumerate() {
                if let Some(group) = index.as_ref().and_then(Expr::variable) {
                    inputs[group].counts_to =
                        inputs[group].counts_to.or(inputs[*variable].sizes[axis]);
                }
            }
        });
        inputs
    }
}
