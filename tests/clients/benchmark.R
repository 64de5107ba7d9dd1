# Times brm() with its defaults, in processor seconds. Run it with CMDSTAN set.
# It leaves each program and its data for benchmark.py.
suppressPackageStartupMessages(library(brms))
options(brms.backend = "cmdstanr", mc.cores = parallel::detectCores())

set.seed(1)
plots <- data.frame(site = rep(1:40, 50), x = matrix(rnorm(2000 * 5), 2000))
eta <- with(plots, 0.5 + rnorm(40)[site] + (1 + rnorm(40, 0, 0.5)[site]) * x.1 - 0.5 * x.2)
plots$mass <- rnorm(2000, eta, exp(0.3 * plots$x.3))
plots$seen <- rbinom(2000, 1, plogis(eta))
models <- list(
  slopes = list(mass ~ x.1 + x.2 + (x.1 | site), plots, gaussian()),
  distributional = list(bf(mass ~ x.1 + x.2, sigma ~ x.3), plots, student()),
  logistic = list(seen ~ x.1 + x.2 + x.3 + (1 | site), plots, bernoulli()),
  epilepsy = list(count ~ zAge + zBase * Trt + (1 | patient), epilepsy, negbinomial()),
  inhaler = list(rating ~ period + carry + treat, inhaler, cumulative())
)

seconds <- function(model, ...) {
  arguments <- c(model, list(seed = 1, refresh = 0, silent = 2, ...))
  times <- system.time(suppressMessages(suppressWarnings(do.call(brm, arguments))))
  sum(times[c("user.self", "sys.self", "user.child", "sys.child")])
}

cat("brm()          compiling  fitting\n")
for (name in names(models)) {
  model <- models[[name]]
  dir.create(folder <- file.path("timed", name), recursive = TRUE)
  writeLines(do.call(stancode, model), file.path(folder, "model.stan"))
  cmdstanr::write_stan_json(unclass(do.call(standata, model)), file.path(folder, "data.json"))

  # Only the first call compiles. The first model's also pays for loading R's packages.
  compiling <- seconds(model, chains = 0) - seconds(model, chains = 0)
  seconds(model, chains = 1, iter = 20)
  cat(sprintf("%-14s %9.2f %8.2f\n", name, compiling, seconds(model)))
}
