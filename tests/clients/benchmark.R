# Times brm() on stan-ls and on CmdStan, whose folders are the arguments, with brms's defaults.
# It leaves each program, its data and CmdStan's executable for benchmark.py.
suppressPackageStartupMessages(library(brms))
options(brms.backend = "cmdstanr", mc.cores = parallel::detectCores())
folders <- commandArgs(trailingOnly = TRUE)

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

timed <- function(model, ...) {
  fit <- NULL
  arguments <- c(model, list(seed = 1, refresh = 0, silent = 2, ...))
  seconds <- system.time(fit <- suppressWarnings(do.call(brm, arguments)))[["elapsed"]]
  list(fit = fit, seconds = seconds)
}
use <- function(folder) {
  suppressMessages(cmdstanr::set_cmdstan_path(folder))
  options(cmdstanr_write_stan_file_dir = tempfile())
}

# R loads packages on its first fit.
use(folders[1])
invisible(timed(models$inhaler, chains = 1, iter = 100))
cat("brm()           stan-ls  CmdStan  compiling  ratio  with compiling\n")
for (name in names(models)) {
  model <- models[[name]]
  use(folders[1])
  ours <- timed(model)
  use(folders[2])
  compiling <- timed(model, chains = 0)$seconds - timed(model, chains = 0)$seconds
  theirs <- timed(model)
  ratios <- (theirs$seconds + c(0, compiling)) / ours$seconds
  cat(sprintf(
    "%-14s %7.2fs %7.2fs %9.1fs %6.1f %15.1f\n",
    name, ours$seconds, theirs$seconds, compiling, ratios[1], ratios[2]
  ))

  dir.create(folder <- file.path("timed", name), recursive = TRUE)
  writeLines(stancode(theirs$fit), file.path(folder, "model.stan"))
  cmdstanr::write_stan_json(unclass(standata(theirs$fit)), file.path(folder, "data.json"))
  file.copy(attr(theirs$fit$fit, "CmdStanModel")$exe_file(), file.path(folder, "compiled"))
  writeLines(format(compiling), file.path(folder, "seconds"))
}
