# brms on simulated data, against least squares and the truth. Run it with CMDSTAN set.
suppressPackageStartupMessages(library(brms))
options(brms.backend = "cmdstanr")

near <- function(found, wanted, tolerance) {
  if (length(found) == 0 || !all(abs(found - wanted) <= tolerance)) {
    stop(toString(found), " is not ", toString(wanted))
  }
}
fitted_by <- function(...) brm(..., chains = 2, iter = 1000, seed = 1, refresh = 0)
means <- function(fit, names) fixef(fit)[names, "Estimate"]

set.seed(1)
sites <- data.frame(site = rep(1:10, each = 12), x = rep(seq(-1.5, 1.5, length.out = 12), 10))
sites$y <- 1 + rnorm(10)[sites$site] + (2 + rnorm(10, 0, 0.5)[sites$site]) * sites$x + rnorm(120)
sites$noisy <- 1 + 2 * sites$x + rnorm(120, 0, exp(0.6 * sites$x))
sites$gappy <- replace(sites$x, seq(5, 120, by = 11), NA)
least_squares <- coef(lm(y ~ x, sites))

# In a balanced design the population's effects are those of least squares.
slopes <- fitted_by(y ~ x + (x | site), sites)
near(means(slopes, c("Intercept", "x")), least_squares, 0.1)
stopifnot(max(rhat(slopes), na.rm = TRUE) < 1.05, inherits(pp_check(slopes, ndraws = 5), "ggplot"))

distributional <- fitted_by(bf(noisy ~ x, sigma ~ x), sites)
deviance <- function(b) {
  -sum(dnorm(sites$noisy, b[1] + b[2] * sites$x, exp(b[3] + b[4] * sites$x), log = TRUE))
}
most_likely <- optim(c(1, 2, 0, 0.6), deviance, method = "BFGS")$par
near(means(distributional, c("Intercept", "x", "sigma_Intercept", "sigma_x")), most_likely, 0.05)

imputed <- fitted_by(bf(y ~ mi(gappy)) + bf(gappy | mi() ~ 1) + set_rescor(FALSE), sites)
near(means(imputed, "y_migappy"), coef(lm(y ~ gappy, sites))[2], 0.1)

threaded <- fitted_by(y ~ x, sites, threads = threading(2))
near(means(threaded, c("Intercept", "x")), least_squares, 0.03)

# An outlier's Pareto k is high, so leave-one-out has to fit again.
few <- sites[1:12, ]
few$y[12] <- 25
plain <- fitted_by(y ~ x, sites)
updated <- update(plain, newdata = few, seed = 1, refresh = 0)
near(means(updated, "x"), coef(lm(y ~ x, few))[2], 0.4)
stopifnot(max(suppressWarnings(loo(updated))$diagnostics$pareto_k) > 0.7)
stopifnot(max(suppressWarnings(loo(updated, reloo = TRUE))$diagnostics$pareto_k) <= 0.7)
elpd <- function(validation) validation$estimates[1, "Estimate"]
near(elpd(kfold(plain, K = 3, chains = 1)), elpd(loo(plain)), 5)

# With CmdStan 2.39 itself, brms 2.23 fails on Pathfinder's column `path__`.
for (algorithm in c("meanfield", "fullrank", "laplace", "pathfinder")) {
  approximated <- brm(y ~ x, sites, algorithm = algorithm, seed = 1, refresh = 0)
  near(means(approximated, c("Intercept", "x")), least_squares, 0.1)
}
cat("brms passed\n")
