//! The integer parameters, and the values that they range over.

use stan_program::{
    BlockKind, Constraint, Expr, ExprKind, Origin, Program, Stmt, Type, VariableId,
};

use super::limits::limit;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::tree::*;

pub struct Latent {
    pub variable: VariableId,
    pub sizes: Vec<Expr>,
    /// The least and greatest value of any element.
    pub lower: Expr,
    pub upper: Expr,
    /// As they are declared, so they may be arrays.
    pub bounds: [Expr; 2],
    /// The new variable at which the sum ends, where no upper bound is declared.
    pub cutoff: Option<VariableId>,
    /// New transformed data, so that an array of bounds is searched only once.
    pub extremes: Vec<(VariableId, Expr)>,
}

pub fn integer_parameters(program: &Program) -> impl Iterator<Item = VariableId> {
    fn holds_integer(ty: &Type) -> bool {
        match ty.without_arrays().1 {
            Type::Tuple(members) => members.iter().any(holds_integer),
            element => *element == Type::Int,
        }
    }
    let variables =
        program.declarations(BlockKind::Parameters).map(|declaration| declaration.variable);
    variables.filter(|&variable| holds_integer(&program[variable].ty))
}

impl Latent {
    /// Also gives statements that rule out the values beyond bounds that differ between elements,
    /// or that depend on another integer.
    pub fn all(draft: &mut Draft) -> Result<(Vec<Latent>, Vec<Stmt>), Refusal> {
        let states = draft.states.clone();
        let (mut latents, mut limits) = (Vec::new(), Vec::new());
        for declaration in draft.program.declarations(BlockKind::Parameters) {
            let variable = declaration.variable;
            let (name, span) = (draft.name(variable).to_owned(), draft.variable(variable).span);
            if !states.contains(&variable) {
                if type_mentions(&declaration.ty, &states) {
                    let reason =
                        format!("the declaration of `{name}` depends on an integer parameter");
                    return Err(refusal(
                        span,
                        reason,
                        "give it bounds that hold for every value of the integer",
                    ));
                }
                continue;
            }
            if *draft.variable(variable).ty.without_arrays().1 != Type::Int {
                return Err(refusal(
                    span,
                    format!("`{name}` is a tuple"),
                    "declare its integer on its own",
                ));
            }
            let Constraint::Bounds { lower: Some(lower), upper } = declaration.ty.constraint()
            else {
                let reason =
                    format!("`{name}` needs a lower bound, since the sum visits every value");
                return Err(refusal(span, reason, "write `int<lower=0>`, or give both bounds"));
            };
            let sizes: Vec<Expr> = declaration.ty.sizes().into_iter().cloned().collect();
            let add = |draft: &mut Draft, role: &str| {
                let name = draft.fresh_name(&format!("{name}_{role}"));
                draft.add(&name, Type::Int, Origin::Block(BlockKind::TransformedData))
            };
            let cutoff = upper.is_none().then(|| add(draft, "cutoff"));
            let upper = upper.as_deref().cloned().or(cutoff.map(counter));
            let mut upper = upper.expect("there is a bound or a cut-off");
            if cutoff.is_some() && !matches!(lower.kind, ExprKind::Int(..=1)) {
                let highest = extreme(draft, &latents, lower, false).unwrap_or(integer(0));
                upper = call("max", vec![upper, highest], Type::Int);
            }
            let mut extremes = Vec::new();
            let mut ends = Vec::new();
            for (bound, is_lower) in [(&**lower, true), (&upper, false)] {
                let mut end = extreme(draft, &latents, bound, is_lower).ok_or_else(|| {
                    let reason = format!("this bound of `{name}` is neither data nor another integer parameter plus a constant");
                    refusal(bound.span, reason, "declare wider bounds, and `reject` the other values in the model")
                })?;
                if draft.is_fixed(bound) && (!bound.ty.is_scalar() || builtin_call(bound).is_some())
                {
                    let named = add(draft, if is_lower { "lowest" } else { "highest" });
                    extremes.push((named, std::mem::replace(&mut end, counter(named))));
                }
                ends.push(end);
                if !bound.ty.is_scalar() || !draft.is_fixed(bound) {
                    limits.push(limit(draft, variable, bound, is_lower));
                }
            }
            let bounds = [(**lower).clone(), upper];
            let (upper, lower) = (ends.remove(1), ends.remove(0));
            latents.push(Latent { variable, sizes, lower, upper, bounds, cutoff, extremes });
        }
        Ok((latents, limits))
    }

    pub fn count(&self, draft: &Draft) -> Expr {
        draft.sum(&[&self.upper], &[&self.lower], 1)
    }

    pub fn is_binary(&self, draft: &Draft) -> bool {
        draft.are_equal(&self.lower, &integer(0)) && draft.are_equal(&self.upper, &integer(1))
    }
}

/// The furthest that a bound reaches.
fn extreme(draft: &Draft, earlier: &[Latent], bound: &Expr, is_lower: bool) -> Option<Expr> {
    if !draft.is_fixed(bound) {
        return earlier.iter().find_map(|other| {
            let offset = draft.difference(bound, &draft.read(other.variable))?;
            Some(draft.sum(&[if is_lower { &other.lower } else { &other.upper }], &[], offset))
        });
    }
    let flat = match bound.ty.without_arrays() {
        (0, Type::Int) => return Some(bound.clone()),
        (1, Type::Int) => bound.clone(),
        (_, Type::Int) => call("to_array_1d", vec![bound.clone()], Type::Int.array_of(1)),
        _ => return None,
    };
    Some(call(if is_lower { "min" } else { "max" }, vec![flat], Type::Int))
}
