//! What the table says of a built-in beyond its types. The engine's tests hold these facts to the
//! implementations.

use stan_program::Expr;

use crate::{Domain, builtin_call, function};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// Each element of a resulting vector comes from the arguments' elements at its position.
    Elementwise,
    /// It reads the sizes of its argument, and not the values.
    ReadsSizes,
    /// Each element of the result is an element of the first argument.
    KeepsElements,
    /// It gives a part of its first argument, at positions that the other arguments name.
    Slices,
    /// Its result follows the order of its first argument's elements, or of that many positions.
    Sequential,
    /// Given one argument, it gives the same elements in another type.
    Reshapes,
    /// It fills a container with copies of its first argument.
    Repeats,
    /// Integers in its first argument give the same numbers as reals do.
    TreatsIntsAsReals,
    /// Its result for integers has the type `int`, but Stan computes a real, which cannot overflow.
    ComputesReal,
    /// It drops the fraction of its argument.
    Truncates,
    /// It compares or rounds, so the last bit of an argument may change the result by much.
    Discontinuous,
    /// Its integers are positions in its first argument.
    GivesPositions,
    /// It is built on the factorial of its first argument, so an integer there counts something.
    Factorial,
    /// A first argument of -1 gives an error, an infinity or NaN.
    FailsBelowZero,
    /// For arguments of ordinary size, rounding never takes its result to an end of its range.
    StaysInsideRange,
    /// Stan cannot differentiate it twice. That holds for every variadic function too.
    LacksSecondDerivatives,
    /// A usual change of variables whose Jacobian is not constant.
    Nonlinear,
    /// Each row of its second argument must be a simplex.
    TakesTransitions,
    /// It adds up the elements of its argument, or the products of its two arguments' elements.
    AddsUp,
    /// It adds up probabilities that are held as logs.
    Mixes,
    /// Of a distribution: the outcome, or its log, is normal.
    Gaussian,
    /// Of a distribution of vectors or categories: a draw is a formula of its arguments and of
    /// noise that does not depend on them, so a trace can follow it.
    ShapesNoise,
}

/// A kind of built-in that passes any further arguments on to a function that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variadic {
    Ode,
    Dae,
    AlgebraicSolver,
    Integral,
    PartialSums,
    Laplace { likelihood: LaplaceLikelihood, result: LaplaceResult, has_options: bool },
}

/// The likelihood of an embedded Laplace approximation, which decides its first arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaplaceLikelihood {
    /// The user's function, and a tuple of its arguments.
    Custom,
    /// Outcomes, their groups and the groups' means.
    Builtin,
    /// The same, with precisions before the means.
    BuiltinWithPrecision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaplaceResult {
    LogMarginal,
    Draw,
    MeanAndFactor,
}

/// What an argument does to its distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Other,
    /// The outcome, or the log of a positive one, is the location plus the scale times a variate
    /// that depends on neither.
    Location,
    Scale,
    /// As all arguments with this role grow together, a real outcome narrows to a point, and a
    /// count loses its overdispersion.
    Concentration,
    /// The mean of a count, which is certainly 0 where this is.
    MeanCount,
    /// As it grows, the tails become normal.
    TailWeight,
    /// It stands for the base distribution's argument on the scale of a link.
    Linked,
    /// A regression's matrix, with one row for each observation.
    Predictors,
}

/// A function of one number that increases over all of `from`, and takes every value in `onto`.
#[derive(Clone, Copy, Debug)]
pub struct Increasing {
    pub from: Domain,
    pub onto: Domain,
    /// The built-in that undoes it, if there is one.
    pub inverse: Option<&'static str>,
}

/// Whether there is a built-in of this name with the trait.
pub fn has_trait(name: &str, wanted: Trait) -> bool {
    function(name).is_some_and(|function| function.has(wanted))
}

/// The arguments, if the expression calls a built-in with the trait.
pub fn call_with(wanted: Trait, expr: &Expr) -> Option<&[Expr]> {
    builtin_call(expr).filter(|(name, _)| has_trait(name, wanted)).map(|(_, arguments)| arguments)
}
