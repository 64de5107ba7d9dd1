//! The location and the scale that the program's priors give each unconstrained coordinate.

use std::ops::Range;

use stan_autodiff::{Fault, Graph, Node, Op, Real, input, with_graph};
use stan_program::{BlockKind, Constraint};
use stan_value::Value;
use stan_value::matrix::{Matrix, cholesky, cholesky_inverse};

use crate::Model;
use crate::evaluator::{Evaluator, Mode, Stated};

/// The elements of a longer vector are not given priors one by one.
const LONGEST_OUTCOME: usize = 8;
/// A shorter sum is not worth treating apart.
const SHORTEST_TIE: usize = 16;
/// This trace is not folded, and would take some 200 MB if the evaluator took this long.
const MOST_NANOSECONDS: f64 = 1e8;

/// A trace without the densities, whose first nodes are the unconstrained coordinates. It only
/// guides the choice of coordinates, so it need not hold at other points.
pub struct PriorGraph {
    pub graph: Graph,
    /// How many of the nodes the program computes. The rest are for the priors.
    pub program_nodes: usize,
    pub priors: Vec<Prior>,
    pub ties: Vec<Tie>,
    pub variables: Vec<(Range<usize>, Support)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// The values are a linear function of the coordinates.
    Free,
    Positive,
    Constrained,
}

/// One coordinate's prior. That of a vector's element is conditional on the elements before it.
#[derive(Clone, Copy)]
pub struct Prior {
    pub coordinate: usize,
    pub location: Real,
    pub scale: Real,
    /// The part of its log density that depends on the coordinate.
    pub kernel: Real,
}

/// A fixed normal density on the sum of many coordinates, each of which is listed once.
#[derive(Clone)]
pub struct Tie {
    pub coordinates: Vec<usize>,
    pub location: f64,
    pub scale: f64,
}

impl Model {
    /// Traced at a valid point. `None` where that fails, or the model is too large.
    pub fn prior_graph(&self, point: &[f64]) -> Option<PriorGraph> {
        if self.density_plan.as_ref().is_some_and(|it| it.evaluator_cost > MOST_NANOSECONDS) {
            return None;
        }
        let (mut graph, mut rng) = (Graph::trace(), self.fixed_rng());
        let mut evaluator = self.evaluator(Mode::Tracing, &mut rng);
        evaluator.stated = Some(Vec::new());
        let traced = graph.record(|| {
            let inputs: Vec<Real> = point.iter().map(|&x| input(x)).collect();
            self.run_terms(&mut evaluator, &inputs)?;
            let variables = self.supports(&mut evaluator)?;
            let program_nodes = with_graph(|graph| graph.nodes.len());
            let stated = evaluator.stated.take().unwrap_or_default();
            let priors = stated.iter().filter_map(priors_of).flatten().collect();
            let ties = stated.iter().filter_map(tie_of).collect();
            Ok::<_, Fault>((program_nodes, priors, ties, variables))
        });
        let (program_nodes, priors, ties, variables) = traced.ok()?;
        Some(PriorGraph { graph, program_nodes, priors, ties, variables })
    }

    fn supports(&self, evaluator: &mut Evaluator) -> Result<Vec<(Range<usize>, Support)>, Fault> {
        let mut supports = Vec::new();
        let declarations = self.program().declarations(BlockKind::Parameters);
        for (declaration, parameter) in declarations.zip(self.parameters()) {
            let constraint = declaration.ty.constraint();
            let support = match constraint.evaluated(|it| Some(evaluator.evaluate(it)))? {
                Constraint::None | Constraint::Affine { .. } | Constraint::SumToZero => {
                    Support::Free
                }
                Constraint::Bounds { lower: Some(lower), .. }
                    if lower.numbers().iter().all(|bound| bound.current() >= 0.0) =>
                {
                    Support::Positive
                }
                _ => Support::Constrained,
            };
            supports.push((parameter.coordinates.clone(), support));
        }
        Ok(supports)
    }
}

fn priors_of(stated: &Stated) -> Option<Vec<Prior>> {
    let (name, arguments) = (stated.distribution.name, &stated.arguments[..]);
    let factor = match (name, arguments) {
        _ if stated.distribution.is_univariate() => return Some(vec![univariate(stated)?]),
        (_, [_, Value::Dense(_, matrix)]) if matrix.rows > LONGEST_OUTCOME => return None,
        ("multi_normal_cholesky", [_, factor]) => factor.as_matrix().clone(),
        ("multi_normal", [_, covariance]) => cholesky(covariance.as_matrix()).ok()?,
        ("multi_normal_prec", [_, precision]) => {
            cholesky(&cholesky_inverse(&cholesky(precision.as_matrix()).ok()?)).ok()?
        }
        _ => return None,
    };
    conditionals(&stated.outcome.numbers(), &arguments[0].numbers(), &factor)
}

fn tie_of(stated: &Stated) -> Option<Tie> {
    let ("normal", [location, scale]) = (stated.distribution.name, &stated.arguments[..]) else {
        return None;
    };
    let outcome = stated.outcome.as_real();
    // A mean is a sum with a factor.
    let (sum, factor) = match outcome.definition()? {
        Node::Operation(Op::Div, sum, count) => (sum, count.as_constant()?),
        Node::Operation(Op::Mul, sum, share) => (sum, share.as_constant()?.recip()),
        _ => (outcome, 1.0),
    };
    let Node::Linear { terms, weights: None } = sum.definition()? else { return None };
    let terms = with_graph(|graph| graph.lists[terms].to_vec());
    let coordinates: Vec<usize> = terms.into_iter().map(coordinate_of).collect::<Option<_>>()?;
    let is_tie = coordinates.len() >= SHORTEST_TIE && coordinates.is_sorted_by(|a, b| a < b);
    let (location, scale) = (location.as_real().as_constant()?, scale.as_real().as_constant()?);
    is_tie.then_some(Tie { coordinates, location: location * factor, scale: scale * factor })
}

fn univariate(stated: &Stated) -> Option<Prior> {
    let name = stated.distribution.name;
    let arguments: Vec<Real> = stated.arguments.iter().map(Value::as_real).collect();
    let (mut location, mut scale) = match arguments[..] {
        [.., location, scale] => (location, scale),
        _ => (Real::ZERO, Real::ONE),
    };
    let mut outcome = stated.outcome.as_real();
    if name == "lognormal" {
        let unshifted = other_operand(outcome, Op::Add, Real::ZERO).unwrap_or(outcome);
        let Node::Operation(Op::Exp, logarithm, _) = unshifted.definition()? else { return None };
        outcome = logarithm;
    }
    // A declaration's `offset` and `multiplier` may have standardised the coordinate already.
    let deviation = other_operand(outcome, Op::Add, location).unwrap_or(outcome);
    if let Some(standardised) = other_operand(deviation, Op::Mul, scale)
        && (deviation != outcome || location == Real::ZERO)
    {
        (outcome, location, scale) = (standardised, Real::ZERO, Real::ONE);
    }
    let coordinate = coordinate_of(outcome)?;
    let z = (outcome - location) / scale;
    let kernel = match name {
        "normal" | "std_normal" | "lognormal" => -0.5 * z.square(),
        "student_t" => -0.5 * (arguments[0] + 1.0) * (z.square() / arguments[0]).ln_1p(),
        "cauchy" => -z.square().ln_1p(),
        "double_exponential" => -z.abs(),
        "logistic" => -z - 2.0 * (-z).log1p_exp(),
        _ => return None,
    };
    Some(Prior { coordinate, location, scale, kernel })
}

/// Of a normal vector whose covariance has this Cholesky factor.
fn conditionals(outcomes: &[Real], means: &[Real], factor: &Matrix) -> Option<Vec<Prior>> {
    let (mut priors, mut standardised) = (Vec::new(), Vec::<Real>::new());
    for (row, (&outcome, &mean)) in outcomes.iter().zip(means).enumerate() {
        let shifts = standardised.iter().enumerate().map(|(column, &z)| factor[(row, column)] * z);
        let (location, scale) = (shifts.fold(mean, |sum, shift| sum + shift), factor[(row, row)]);
        let z = (outcome - location) * (1.0 / scale);
        standardised.push(z);
        let kernel = -0.5 * z.square();
        priors.push(Prior { coordinate: coordinate_of(outcome)?, location, scale, kernel });
    }
    Some(priors)
}

fn coordinate_of(x: Real) -> Option<usize> {
    (x.definition()? == Node::Input).then_some(x.node()? as usize)
}

fn other_operand(result: Real, op: Op, known: Real) -> Option<Real> {
    match result.definition()? {
        Node::Operation(found, a, b) if found == op && a == known => Some(b),
        Node::Operation(found, a, b) if found == op && b == known => Some(a),
        _ => None,
    }
}
