//! Functions that take a function: solvers, integrators, parallel sums and Laplace approximations.

use crate::Trait::*;
use crate::Variadic::*;
use crate::entry::{Entry, Section, entry, section, variadic};
use crate::{LaplaceLikelihood, LaplaceResult};

/// Each argument list with a start and an end around it.
macro_rules! lines {
    ($start:expr, [$($middle:expr),*], $end:expr) => {
        &[$(concat!($start, $middle, $end)),*]
    };
}

const ODE: &[&str] = &[
    "function f, vector initial_state, real initial_time, array[_] real times, ... -> array[_] vector",
];
const ODE_TOL: &[&str] = &[
    "function f, vector initial_state, real initial_time, array[_] real times, data real rel_tol, data real abs_tol, int max_num_steps, ... -> array[_] vector",
];
const SOLVE: &[&str] = &["function f, vector y_guess, ... -> vector"];
const SOLVE_TOL: &[&str] = &[
    "function f, vector y_guess, data real step_tol, data real f_tol, int max_steps, ... -> vector",
];
const REDUCE: &[&str] = &["function f, array[_] T x, int grainsize, ... -> real"];

const OLD_ODE: &[&str] = lines!(
    "(real, array[_] real, array[_] real, data array[_] real, data array[_] int) => array[_] real f, array[n] real initial_state, real initial_time, array[k] real times, array[_] real theta, data array[_] real x_r, data array[_] int x_i",
    ["", ", data real rel_tol, data real abs_tol, data real max_num_steps"],
    " -> array[k, n] real"
);
const OLD_SOLVE: &[&str] = lines!(
    "(vector, vector, data array[_] real, data array[_] int) => vector f, vector[n] y_guess, vector theta, data array[_] real x_r, data array[_] int x_i",
    ["", ", data real rel_tol, data real f_tol, data real max_steps"],
    " -> vector[n]"
);

/// A Laplace function and its twin that takes options, from the parts of their names.
macro_rules! laplace {
    ($kind:ident, $gives:ident, $stem:literal, $rest:literal, $likelihood:literal, $result:literal, $description:literal) => {
        section("embedded_laplace", &[
            variadic(Laplace { likelihood: LaplaceLikelihood::$kind, result: LaplaceResult::$gives, has_options: false }, concat!($stem, $rest), concat!($description, "."), &[concat!($likelihood, ", int hessian_block_size, function covariance, tuple covariance_arguments -> ", $result)]),
            variadic(Laplace { likelihood: LaplaceLikelihood::$kind, result: LaplaceResult::$gives, has_options: true }, concat!($stem, "_tol", $rest), concat!($description, ", with options for the optimiser."), &[concat!($likelihood, ", int hessian_block_size, function covariance, tuple covariance_arguments, tuple options -> ", $result)]),
        ])
    };
}

pub static SECTIONS: &[Section<Entry>] = &[
    section(
        "higher-order_functions#functions-algebraic-solver",
        &[
            variadic(
                AlgebraicSolver,
                "solve_newton",
                "The `y` at which `f(y, ...)` is 0, by Newton's method.",
                SOLVE,
            ),
            variadic(
                AlgebraicSolver,
                "solve_newton_tol",
                "`solve_newton` with your own tolerances.",
                SOLVE_TOL,
            ),
            variadic(
                AlgebraicSolver,
                "solve_powell",
                "The `y` at which `f(y, ...)` is 0, by Powell's hybrid method.",
                SOLVE,
            ),
            variadic(
                AlgebraicSolver,
                "solve_powell_tol",
                "`solve_powell` with your own tolerances.",
                SOLVE_TOL,
            ),
        ],
    ),
    section(
        "higher-order_functions#functions-ode-solver",
        &[
            variadic(
                Ode,
                "ode_rk45",
                "The states at `times` of a differential equation that is not stiff, by the Dormand-Prince method.",
                ODE,
            ),
            variadic(Ode, "ode_rk45_tol", "`ode_rk45` with your own tolerances.", ODE_TOL),
            variadic(
                Ode,
                "ode_ckrk",
                "The states at `times` of a differential equation that is not stiff, by the Cash-Karp method.",
                ODE,
            ),
            variadic(Ode, "ode_ckrk_tol", "`ode_ckrk` with your own tolerances.", ODE_TOL),
            variadic(
                Ode,
                "ode_adams",
                "The states at `times` of a differential equation that is not stiff, by the Adams-Moulton method.",
                ODE,
            ),
            variadic(Ode, "ode_adams_tol", "`ode_adams` with your own tolerances.", ODE_TOL),
            variadic(
                Ode,
                "ode_bdf",
                "The states at `times` of a stiff differential equation, by backward differentiation.",
                ODE,
            ),
            variadic(Ode, "ode_bdf_tol", "`ode_bdf` with your own tolerances.", ODE_TOL),
            variadic(
                Ode,
                "ode_adjoint_tol_ctl",
                "The states at `times` of a differential equation, with gradients from a backward solve.",
                &[
                    "function f, vector initial_state, real initial_time, array[_] real times, data real rel_tol_forward, data vector abs_tol_forward, data real rel_tol_backward, data vector abs_tol_backward, data real rel_tol_quadrature, data real abs_tol_quadrature, int max_num_steps, int num_steps_between_checkpoints, int interpolation_polynomial, int solver_forward, int solver_backward, ... -> array[_] vector",
                ],
            ),
        ],
    ),
    section(
        "higher-order_functions#functions-dae-solver",
        &[
            variadic(
                Dae,
                "dae",
                "The states at `times` of a differential-algebraic equation with residual `f`.",
                &[
                    "function f, vector initial_state, vector initial_derivative, data real initial_time, data array[_] real times, ... -> array[_] vector",
                ],
            ),
            variadic(
                Dae,
                "dae_tol",
                "`dae` with your own tolerances.",
                &[
                    "function f, vector initial_state, vector initial_derivative, data real initial_time, data array[_] real times, data real rel_tol, data real abs_tol, int max_num_steps, ... -> array[_] vector",
                ],
            ),
        ],
    ),
    section(
        "higher-order_functions#functions-1d-integrator",
        &[
            variadic(
                Integral,
                "integrate_1d_double_exponential",
                "The integral of `f` from `a` to `b`, by double exponential quadrature.",
                &["function f, real a, real b, ... -> real"],
            ),
            variadic(
                Integral,
                "integrate_1d_double_exponential_tol",
                "`integrate_1d_double_exponential` with your own tolerances.",
                &[
                    "function f, real a, real b, data real rel_tol, data real abs_tol, int max_refinements, ... -> real",
                ],
            ),
            variadic(
                Integral,
                "integrate_1d_gauss_kronrod",
                "The integral of `f` from `a` to `b`, by adaptive Gauss-Kronrod quadrature.",
                &["function f, real a, real b, ... -> real"],
            ),
            variadic(
                Integral,
                "integrate_1d_gauss_kronrod_tol",
                "`integrate_1d_gauss_kronrod` with your own tolerances.",
                &[
                    "function f, real a, real b, data real rel_tol, data real abs_tol, int max_depth, ... -> real",
                ],
            ),
            entry(
                "integrate_1d",
                "The integral of `f` from `a` to `b`.",
                lines!(
                    "(real, real, array[_] real, data array[_] real, data array[_] int) => real f, real a, real b, array[_] real theta, data array[_] real x_r, data array[_] int x_i",
                    ["", ", data real rel_tol"],
                    " -> real"
                ),
            ).is(&[LacksSecondDerivatives]),
        ],
    ),
    section(
        "higher-order_functions#functions-reduce",
        &[
            variadic(
                PartialSums,
                "reduce_sum",
                "The sum of `f(slice, start, end, ...)` over slices of `x`, which may run in parallel.",
                REDUCE,
            ),
            variadic(
                PartialSums,
                "reduce_sum_static",
                "`reduce_sum` with slices that depend only on `grainsize`.",
                REDUCE,
            ),
        ],
    ),
    section(
        "higher-order_functions#functions-map",
        &[entry(
            "map_rect",
            "The results of `f` for each element of the arrays, joined into one vector.",
            &[
                "(vector, vector, data array[_] real, data array[_] int) => vector f, vector phi, array[n] vector theta, data array[n, _] real x_r, data array[n, _] int x_i -> vector",
            ],
        ).is(&[LacksSecondDerivatives])],
    ),
    section(
        "deprecated_functions",
        &[
            entry("integrate_ode", "The deprecated form of `ode_rk45`.", OLD_ODE.split_at(1).0).is(&[LacksSecondDerivatives]),
            entry("integrate_ode_rk45", "The deprecated form of `ode_rk45`.", OLD_ODE).is(&[LacksSecondDerivatives]),
            entry("integrate_ode_adams", "The deprecated form of `ode_adams`.", OLD_ODE).is(&[LacksSecondDerivatives]),
            entry("integrate_ode_bdf", "The deprecated form of `ode_bdf`.", OLD_ODE).is(&[LacksSecondDerivatives]),
            entry("algebra_solver", "The deprecated form of `solve_powell`.", OLD_SOLVE).is(&[LacksSecondDerivatives]),
            entry("algebra_solver_newton", "The deprecated form of `solve_newton`.", OLD_SOLVE).is(&[LacksSecondDerivatives]),
        ],
    ),
    section(
        "embedded_laplace",
        &[entry(
            "generate_laplace_options",
            "The default options of the Laplace functions, from the latent dimension or a starting point.",
            &[
                "int n -> tuple(vector[n], real, int, int, int, int)",
                "vector[n] theta_init -> tuple(vector[n], real, int, int, int, int)",
            ],
        )],
    ),
    laplace!(
        Custom,
        LogMarginal,
        "laplace_marginal",
        "",
        "function likelihood, tuple likelihood_arguments",
        "real",
        "The Laplace approximation of the log likelihood with the latent Gaussian values integrated out"
    ),
    laplace!(
        Custom,
        Draw,
        "laplace_latent",
        "_rng",
        "function likelihood, tuple likelihood_arguments",
        "vector",
        "A draw of the latent Gaussian values from their Laplace approximation"
    ),
    laplace!(
        Custom,
        MeanAndFactor,
        "laplace_latent_solve",
        "",
        "function likelihood, tuple likelihood_arguments",
        "tuple(vector, matrix)",
        "The mean and the Cholesky factor of the covariance in the Laplace approximation of the latent values"
    ),
    laplace!(
        Builtin,
        LogMarginal,
        "laplace_marginal",
        "_bernoulli_logit_lpmf",
        "array[_] int y, array[_] int y_index, vector mean",
        "real",
        "`laplace_marginal` for binary outcomes with a logit link"
    ),
    laplace!(
        Builtin,
        LogMarginal,
        "laplace_marginal",
        "_poisson_log_lpmf",
        "array[_] int y, array[_] int y_index, vector mean",
        "real",
        "`laplace_marginal` for Poisson counts with a log link"
    ),
    laplace!(
        BuiltinWithPrecision,
        LogMarginal,
        "laplace_marginal",
        "_neg_binomial_2_log_lpmf",
        "array[_] int y, array[_] int y_index, vector eta, vector mean",
        "real",
        "`laplace_marginal` for negative binomial counts with a log link"
    ),
    laplace!(
        Builtin,
        Draw,
        "laplace_latent",
        "_bernoulli_logit_rng",
        "array[_] int y, array[_] int y_index, vector mean",
        "vector",
        "`laplace_latent_rng` for binary outcomes with a logit link"
    ),
    laplace!(
        Builtin,
        Draw,
        "laplace_latent",
        "_poisson_log_rng",
        "array[_] int y, array[_] int y_index, vector mean",
        "vector",
        "`laplace_latent_rng` for Poisson counts with a log link"
    ),
    laplace!(
        BuiltinWithPrecision,
        Draw,
        "laplace_latent",
        "_neg_binomial_2_log_rng",
        "array[_] int y, array[_] int y_index, vector eta, vector mean",
        "vector",
        "`laplace_latent_rng` for negative binomial counts with a log link"
    ),
];
