# Every method of cmdstanr against closed forms. It passes on CmdStan too.
# Run it in a folder that holds a copy of this one, with CMDSTAN set.
library(cmdstanr)

y <- sin(1:40) * 2 + 1
data <- list(N = length(y), y = y)
count <- length(y) + 1
centre <- sum(y) / count
shape <- 3 + length(y) / 2
scale <- 2 + (sum(y^2) - count * centre^2) / 2
mean_variance <- scale / (shape - 1)
spread <- sqrt(mean_variance / count)

near <- function(found, wanted, tolerance) {
  if (length(found) == 0 || !all(abs(found - wanted) <= tolerance)) {
    stop(toString(head(found)), " is not ", toString(head(wanted)))
  }
}
column <- function(fit, name) as.vector(fit$draws(name))
is_posterior <- function(fit, tolerance) {
  near(mean(column(fit, "mu")), centre, tolerance * spread)
  near(sd(column(fit, "mu")) / spread, 1, tolerance)
  near(mean(column(fit, "variance")) / mean_variance, 1, tolerance / 2)
}
prints <- function(call, text) stopifnot(any(grepl(text, capture.output(call), fixed = TRUE)))
fails <- function(call) stopifnot(inherits(suppressMessages(try(call, silent = TRUE)), "try-error"))

model <- cmdstan_model("normal.stan")
sampled <- function(...) model$sample(data, seed = 1, show_messages = FALSE, ...)
options(warn = 2)

fit <- sampled()
is_posterior(fit, 0.1)
stopifnot(fit$summary("mu")$rhat < 1.01, fit$metadata()$iter_warmup == 1000)
stopifnot(all(fit$time()$chains$total >= 0), fit$profiles()[[1]]$name == "likelihood")
prints(fit$cmdstan_summary(), "residual[40]")
prints(fit$cmdstan_diagnose(), "no problems detected")
prints(model$sample(data, seed = 1, chains = 1), "Chain 1 Iteration: 1001 / 2000 [ 50%]  (Sampling)")

# The tuning that a fit reports is the one that it used.
step <- fit$metadata()$step_size_adaptation[1]
again <- sampled(
  chains = 1, adapt_engaged = FALSE, iter_warmup = 50, step_size = step,
  metric = fit$metadata()$metric, inv_metric = fit$inv_metric(matrix = FALSE)[[1]]
)
near(again$sampler_diagnostics()[, , "stepsize__"], step, 1e-5)
acceptance <- function(fit) mean(fit$sampler_diagnostics()[, 1, "accept_stat__"])
near(acceptance(again), acceptance(fit), 0.05)

saved <- sampled(
  chains = 2, iter_warmup = 201, iter_sampling = 600, thin = 2, save_warmup = TRUE, sig_figs = 12,
  metric = "diag_e", save_latent_dynamics = TRUE, save_metric = TRUE, save_cmdstan_config = TRUE
)
stopifnot(dim(saved$draws(inc_warmup = TRUE))[1] == 101 + 300)
stopifnot(file.exists(c(saved$metric_files(), saved$config_files())))
motion <- tail(read.csv(saved$latent_dynamics_files()[1], comment.char = "#"), 300)
near(motion$g_mu, count * (motion$mu - centre) / exp(motion$variance), 1e-8)
kinetic <- cbind(motion$p_mu, motion$p_variance)^2 %*% saved$inv_metric(matrix = FALSE)[[1]] / 2
near(kinetic - motion$lp__, motion$energy__, 1e-3)

fixed <- sampled(chains = 1, fixed_param = TRUE, init = list(list(mu = 2, variance = 9)))
near(c(mean(column(fixed, "y_new")), sd(column(fixed, "y_new"))), c(2, 3), 0.3)
generated <- model$generate_quantities(fit, data = list(N = 2, y = c(5, 6)))
near(column(generated, "residual[2]"), 6 - column(fit, "mu"), 1e-4)

for (algorithm in c("lbfgs", "bfgs")) {
  for (jacobian in c(FALSE, TRUE)) {
    mode <- model$optimize(data, seed = 1, algorithm = algorithm, jacobian = jacobian)
    near(mode$mle(c("mu", "variance")), c(centre, scale / (shape + 1.5 - jacobian)), 2e-3)
  }
}
is_posterior(model$laplace(data, seed = 1, mode = mode, draws = 2000), 0.2)
paths <- model$pathfinder(data, seed = 1)
is_posterior(paths, 0.25)
is_posterior(sampled(init = paths, iter_warmup = 100), 0.15)
for (algorithm in c("meanfield", "fullrank")) {
  is_posterior(model$variational(data, seed = 1, algorithm = algorithm, grad_samples = 20), 0.4)
}
slopes <- model$diagnose(data, init = list(list(mu = 0.5, variance = 3)))$gradients()
near(unlist(slopes[1, c("model", "finite_diff")]), count * (centre - 0.5) / 3, 1e-4)

stopifnot(identical(model$variables()$data$y, list(type = "real", dimensions = 1L)))
stopifnot(model$check_syntax(pedantic = TRUE))
unbuilt <- function(code) cmdstan_model(write_stan_file(code), compile = FALSE)
untidy <- unbuilt("parameters{real a;}model{if((a>0))a~normal((0),1);}")
prints(untidy$format(), "a ~ normal((0), 1);")
prints(untidy$format(canonicalize = TRUE), "  if (a > 0) {")
fails(unbuilt("model { target += undeclared; }")$check_syntax())
fails(unbuilt("model { target += undeclared; }")$compile())
fails(sampled(chains = 1, init = list(list(mu = 0, variance = -1))))

dice <- cmdstan_model("dice.stan")
for (fixed_param in c(FALSE, TRUE)) {
  rolls <- suppressMessages(dice$sample(seed = 1, refresh = 0, fixed_param = fixed_param))
  near(mean(column(rolls, "roll")), 3.5, 0.1)
}
cat("cmdstanr passed\n")
