# `Rscript peers.R PEER FILE.csv` prints an R peer's seconds and log likelihood, from a data frame to standard errors.
arguments <- commandArgs(trailingOnly = TRUE)
d <- as.data.frame(data.table::fread(arguments[2]))
x <- grep("^x", names(d), value = TRUE)
if (!arguments[1] %in% c("zeroinfl", "lmer")) d$y <- factor(d$y, ordered = TRUE)
nested <- c("(1 | authority)", "(1 + x0 | school)", "(1 | cohort)")
invisible(loadNamespace(switch(arguments[1], lrm = "rms", zeroinfl = "pscl", lmer = "lme4", "ordinal")))

fit <- switch(arguments[1],
  clm = function() ordinal::clm(reformulate(x, "y"), data = d),
  clm_nominal = function() ordinal::clm(y ~ 1, nominal = reformulate(x), data = d),
  lrm = function() rms::lrm(reformulate(x, "y"), data = d),
  clmm = function() ordinal::clmm(reformulate(c(x, "(1 | area)"), "y"), data = d, nAGQ = 7),
  zeroinfl = function() pscl::zeroinfl(reformulate(x, "y"), data = d, dist = "negbin"),
  lmer = function() lme4::lmer(reformulate(c(x, nested), "y"), data = d, REML = FALSE)
)
times <- numeric()
while (length(times) < 7 && sum(times) < 6) {
  times <- c(times, system.time(vcov(model <- fit()))[["elapsed"]])
}
cat(min(times), format(as.numeric(logLik(model)), digits = 15), "\n")
