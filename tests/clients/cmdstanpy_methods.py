"""Every method of cmdstanpy against closed forms. It passes on CmdStan too.

Run it in a folder that holds a copy of this one, with CMDSTAN set.
"""

import contextlib
import io
import math
from pathlib import Path

import cmdstanpy
import numpy as np

y = np.sin(np.arange(1, 41)) * 2 + 1
data = {"N": len(y), "y": y}
count = len(y) + 1
centre = y.sum() / count
shape, scale = 3 + len(y) / 2, 2 + ((y**2).sum() - count * centre**2) / 2
mean_variance = scale / (shape - 1)
spread = math.sqrt(mean_variance / count)
quiet = {"data": data, "seed": 1, "show_progress": False}


def near(found: object, wanted: object, tolerance: float) -> None:
    np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance)


def is_posterior(mu: np.ndarray, variance: np.ndarray, tolerance: float) -> None:
    near(mu.mean(), centre, tolerance * spread)
    near(mu.std() / spread, 1, tolerance)
    near(variance.mean() / mean_variance, 1, tolerance / 2)


def log_density(mu: float, variance: float, jacobian: bool) -> float:
    power = shape + 1.5 - jacobian
    return -power * math.log(variance) - (scale + count * (mu - centre) ** 2 / 2) / variance


def inverse_metric(fit: cmdstanpy.CmdStanMCMC) -> np.ndarray:
    return fit.inv_metric if hasattr(fit, "inv_metric") else fit.metric


def sampling(model: cmdstanpy.CmdStanModel) -> None:
    fit = model.sample(**quiet, save_profile=True)
    is_posterior(fit.mu, fit.variance, 0.1)
    summary = fit.summary(percentiles=(10, 50))
    near(summary.loc["mu", ["Mean", "50%"]], [fit.mu.mean(), np.median(fit.mu)], 1e-3)
    near(summary.loc["y_new", "StdDev"], math.sqrt(mean_variance + spread**2), 0.1)
    assert summary.loc["residual[40]", "R_hat"] < 1.01
    assert "no problems detected" in fit.diagnose()

    # The tuning that a fit reports is the one that it used.
    metric, step = inverse_metric(fit)[0], float(fit.step_size[0])
    given = (
        {"inv_metric": metric} if hasattr(fit, "inv_metric") else {"metric": {"inv_metric": metric}}
    )
    again = model.sample(**quiet, **given, step_size=step, adapt_engaged=False, iter_warmup=50)
    near(again.method_variables()["stepsize__"], step, 1e-5)
    acceptance = [each.method_variables()["accept_stat__"][:, 0].mean() for each in (fit, again)]
    near(*acceptance, 0.05)

    for kind, sizes in [("diag_e", (2, 2)), ("dense_e", (2, 2, 2))]:
        tuned = model.sample(**quiet, chains=2, metric=kind, adapt_init_phase=50, adapt_delta=0.9)
        assert (tuned.metric_type, inverse_metric(tuned).shape) == (kind, sizes)
        near(inverse_metric(tuned)[0].flat[0] / spread**2, 1, 0.5)

    for alone in (True, False):
        thinned = model.sample(
            **quiet,
            chains=2,
            iter_warmup=101,
            iter_sampling=50,
            thin=3,
            save_warmup=True,
            force_one_process_per_chain=alone,
        )
        assert thinned.draws(inc_warmup=True).shape[:2] == (34 + 17, 2)
    generated = model.generate_quantities(data={"N": 1, "y": [5]}, previous_fit=thinned)
    near(generated.residual[:, 0], 5 - thinned.mu, 1e-4)

    starts = [{"mu": 1.5, "variance": 2}, {"mu": -3, "variance": 1}]
    fixed = model.sample(**quiet, chains=2, fixed_param=True, inits=starts, iter_sampling=5)
    near(fixed.mu, [1.5] * 5 + [-3] * 5, 0)


def modes(model: cmdstanpy.CmdStanModel) -> None:
    for algorithm in ("lbfgs", "bfgs", "newton"):
        for jacobian in (False, True):
            mode = model.optimize(data, seed=1, algorithm=algorithm, jacobian=jacobian)
            near([mode.mu, mode.variance], [centre, scale / (shape + 1.5 - jacobian)], 2e-3)
    climb = model.optimize(data, seed=1, save_iterations=True).optimized_iterations_np[:, 0]
    assert len(climb) > 2 and (np.diff(climb) >= 0).all()


def approximations(model: cmdstanpy.CmdStanModel) -> None:
    laplace = model.laplace_sample(data, seed=1, draws=2000)
    near(np.log(laplace.variance).std(), (shape + 0.5) ** -0.5, 0.02)
    is_posterior(laplace.mu, laplace.variance, 0.2)
    paths = model.pathfinder(data, seed=1)
    is_posterior(paths.mu, paths.variance, 0.25)
    started = model.sample(**quiet, inits=paths.create_inits(seed=1), iter_warmup=100)
    is_posterior(started.mu, started.variance, 0.15)
    for algorithm in ("meanfield", "fullrank"):
        fit = model.variational(data, seed=1, algorithm=algorithm, grad_samples=20)
        is_posterior(*(fit.stan_variable(name, mean=False) for name in ("mu", "variance")), 0.4)


def densities(model: cmdstanpy.CmdStanModel) -> None:
    point = {"mu": 0.5, "variance": 3}
    slope = count * (centre - 0.5) / 3
    for jacobian in (False, True):
        found = model.log_prob(point, data, jacobian=jacobian, sig_figs=12)
        near(found.loc[0, ["lp__", "g_mu"]], [log_density(0.5, 3, jacobian), slope], 1e-8)
    # cmdstanpy 1.2 lacks this method.
    if hasattr(model, "diagnose"):
        checked = model.diagnose(point, data)
        near(checked.loc[0, ["value", "model", "finite_diff"]], [0.5, slope, slope], 1e-4)


def programs(model: cmdstanpy.CmdStanModel) -> None:
    info = model.src_info()
    assert info["inputs"]["y"] == {"type": "real", "dimensions": 1}
    assert "inv_gamma_lupdf" in info["distributions"]
    assert Path(info["included_files"][0]).name == "centre.stanfunctions"

    Path("untidy.stan").write_text("parameters{real a;}model{if((a>0))a~normal((0),1);}")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        cmdstanpy.format_stan_file("untidy.stan", canonicalize=True)
    assert "  if (a > 0) {\n    a ~ normal(0, 1);\n  }" in printed.getvalue()

    rolls = cmdstanpy.CmdStanModel(stan_file="dice.stan").sample(seed=1, show_progress=False).roll
    near(rolls.mean(), 3.5, 0.1)
    assert (rolls[:1000] != rolls[1000:2000]).any()


def failures(model: cmdstanpy.CmdStanModel) -> None:
    Path("wrong.stan").write_text("model { target += undeclared; }")
    with np.testing.assert_raises_regex(ValueError, "undeclared"):
        cmdstanpy.CmdStanModel(stan_file="wrong.stan")
    with np.testing.assert_raises_regex(RuntimeError, "Exception: .*N"):
        model.sample(data={"N": -1, "y": []}, show_progress=False)


normal = cmdstanpy.CmdStanModel(stan_file="normal.stan")
for part in (sampling, modes, approximations, densities, programs, failures):
    part(normal)
    print(f"cmdstanpy {cmdstanpy.__version__}: {part.__name__} passed")
