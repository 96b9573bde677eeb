# `Rscript peers.R PEER FILE.csv` prints an R peer's seconds and log likelihood, from a data frame to standard errors.
arguments <- commandArgs(trailingOnly = TRUE)
d <- as.data.frame(data.table::fread(arguments[2], na.strings = "", stringsAsFactors = TRUE))
x <- grep("^x", names(d), value = TRUE)
if (!arguments[1] %in% c("zeroinfl", "lmer", "svyglm")) d$y <- factor(d$y, ordered = TRUE)
nested <- c("(1 | authority)", "(1 + x0 | school)", "(1 | cohort)")
invisible(loadNamespace(switch(arguments[1], lrm = "rms", zeroinfl = "pscl", lmer = "lme4", mice = "mice", svyglm = "survey", "ordinal")))

fit <- switch(arguments[1],
  clm = function() ordinal::clm(reformulate(x, "y"), data = d),
  clm_nominal = function() ordinal::clm(y ~ 1, nominal = reformulate(x), data = d),
  lrm = function() rms::lrm(reformulate(x, "y"), data = d),
  clmm = function() {
    if (!is.null(d$area)) return(ordinal::clmm(reformulate(c(x, "(1 | area)"), "y"), data = d, nAGQ = 7))
    ordinal::clmm(reformulate(c(x, "(1 | rater)", "(1 | item)"), "y"), data = d)
  },
  mice = function() {
    d[c("x6", "x7")] <- lapply(d[c("x6", "x7")], factor)
    d$y <- factor(d$y, ordered = FALSE)
    sets <- mice::complete(mice::mice(d, m = 20, printFlag = FALSE, seed = 1), "all")
    fits <- lapply(sets, function(each) ordinal::clm(reformulate(x, "y"), data = each))
    mitools::MIcombine(fits)
    fits[[1]]
  },
  svyglm = function() {
    design <- survey::svrepdesign(data = d, weights = ~w, repweights = "^w[0-9]+", type = "Fay", rho = 0.5, mse = TRUE)
    survey::svyglm(reformulate(x, "I(y > 0)"), design, family = quasibinomial())
  },
  zeroinfl = function() pscl::zeroinfl(reformulate(x, "y"), data = d, dist = "negbin"),
  lmer = function() lme4::lmer(reformulate(c(x, nested), "y"), data = d, REML = FALSE)
)
times <- numeric()
while (length(times) < 7 && sum(times) < 6) {
  times <- c(times, system.time(vcov(model <- fit()))[["elapsed"]])
}
loglik <- if (arguments[1] == "svyglm") 0 else as.numeric(logLik(model))
cat(min(times), format(loglik, digits = 15), "\n")
