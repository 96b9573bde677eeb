# Refits each model with R's own packages, and compares with the bundled coefficients.csv.
# Run it in this folder:  Rscript check.R
# Exit status: 0 all that was compared agrees, 1 something differs, 2 the check could not be made.
# The files under check/ hold each model's cleaned sample, with its terms spelt out as the columns x1, x2 and so on.

read <- function(file, ...) utils::read.csv(file, encoding = "UTF-8", check.names = FALSE, ...)
models <- read("check/models.csv", colClasses = "character", na.strings = NULL)
no_counterpart <- function(...) stop(structure(class = c("skip", "condition"), list(message = paste0(...), call = NULL)))
formula_of <- function(columns, more = NULL, response = "y") stats::reformulate(c("1", unique(columns), more), response)
slopes <- function(at, role = "main") at$column[at$role == role & at$column != "constant"]
plain_names <- function(at) ifelse(at$column == "constant", "(Intercept)", at$column)
offset_term <- "offset(log(exposure))"

# Each refit returns its estimates and variance, and for each of our rows R's name and sign.
refitted <- function(fit, names, sign = 1, estimate = stats::coef(fit), variance = stats::vcov(fit), sandwich = NULL) {
  list(fit = fit, names = names, sign = sign, estimate = estimate, variance = as.matrix(variance), sandwich = sandwich)
}

cumulative <- function(m, at, d) {
  if (m$link == "cauchit") no_counterpart("ordinal::clm only approximates the cauchit link")
  has_cuts <- m$family == "ordered"
  # clm models P(Y <= j). All of ours but `ordered` model P(Y > j), which mirrors the link and the constants.
  link <- if (has_cuts) m$link else switch(m$link, cloglog = "loglog", loglog = "cloglog", m$link)
  is_own <- at$role == "main" & (at$column == "constant" | !at$is_shared)
  free <- unique(at$column[is_own & at$column != "constant"])
  held <- setdiff(slopes(at), free)
  d$y <- factor(d$y, ordered = TRUE)
  if (nzchar(m$random)) {
    is_scalar <- m$random == "(1 | g1)"
    if (length(free) || !(is_scalar || m$points == "1")) no_counterpart("ordinal::clmm has no such free slopes or quadrature")
    fit <- ordinal::clmm(formula_of(held, m$random), data = d, link = link, nAGQ = as.integer(m$points), control = list(gradTol = 1e-7))
  } else {
    parts <- list(scale = slopes(at, "scale"), nominal = free)
    parts <- lapply(Filter(length, parts), formula_of, response = NULL)
    fit <- do.call(ordinal::clm, c(list(formula_of(held), data = quote(d), weights = quote(w), link = link, control = list(gradTol = 1e-8)), parts))
  }
  cut <- paste0(at$equation - 1, "|", at$equation)
  own <- if (length(free)) paste0(cut, ".", plain_names(at)) else cut
  estimate <- stats::coef(fit)
  if (length(fit$zeta)) names(estimate)[length(estimate) - rev(seq_along(fit$zeta)) + 1] <- paste0("scale ", names(fit$zeta))
  names <- ifelse(is_own, own, ifelse(at$role == "scale", paste("scale", at$column), at$column))
  is_plain <- !length(free) && !length(fit$zeta) && !nzchar(m$random)
  refitted(fit, names, ifelse(is_own & !has_cuts, -1, 1), estimate, sandwich = if (is_plain) "HC0")
}

by_level <- function(m, at, d) {
  if (nzchar(m$random)) no_counterpart("VGAM has no random effects")
  free <- unique(at$column[!at$is_shared & at$column != "constant"])
  family <- if (m$family == "multinomial") VGAM::multinomial(refLevel = as.integer(m$base) + 1) else
    VGAM::acat(parallel = if (length(free)) stats::reformulate(free, FALSE) else TRUE)
  d$y <- factor(d$y, ordered = m$family != "multinomial")
  fit <- VGAM::vglm(formula_of(slopes(at)), family, d, weights = w, epsilon = 1e-12, maxit = 100)
  names <- ifelse(at$is_shared, plain_names(at), paste0(plain_names(at), ":", at$equation))
  refitted(fit, names, 1, VGAM::coef(fit), VGAM::vcov(fit))
}

continuation <- function(m, at, d) {
  if (nzchar(m$random)) no_counterpart("R has no multilevel continuation-ratio model")
  stages <- do.call(rbind, lapply(unique(at$equation), function(stage) cbind(d[d$y >= stage - 1, ], stage = stage)))
  stages$constant <- 1
  names <- ifelse(at$is_shared, at$column, paste0(at$column, "_", at$equation))
  for (row in which(!at$is_shared)) stages[[names[row]]] <- stages[[at$column[row]]] * (stages$stage == at$equation[row])
  stages$y <- stages$y >= stages$stage
  fit <- suppressWarnings(stats::glm(formula_of(names, "0"), stats::binomial(), stages, weights = w, epsilon = 1e-12))
  refitted(fit, names)
}

conditional <- function(m, at, d) {
  if (nzchar(m$random)) no_counterpart("survival::clogit has no random effects")
  suppressMessages(library(survival))
  formula <- formula_of(at$column, "strata(case)")
  if (m$is_matched == "false") return(refitted(clogit(formula, d, weights = w, method = "breslow", robust = FALSE), at$column))
  if (m$is_weighted == "true") no_counterpart("survival::clogit has no weights for its exact likelihood")
  refitted(clogit(formula, d, method = "exact"), at$column)
}

counts <- function(m, at, d) {
  is_poisson <- m$family == "poisson"
  formula <- formula_of(slopes(at), c(offset_term, if (nzchar(m$random)) m$random))
  if (nzchar(m$zeros)) {
    formula[[3]] <- call("|", formula[[3]], formula_of(slopes(at, "zero"))[[3]])
    fitter <- if (m$zeros == "hurdle") pscl::hurdle else pscl::zeroinfl
    fit <- suppressWarnings(fitter(formula, d, weights = w, dist = if (is_poisson) "poisson" else "negbin", reltol = 1e-14))
    names <- ifelse(at$role == "dispersion", "alpha", paste0(ifelse(at$role == "zero", "zero_", "count_"), plain_names(at)))
    # pscl's hurdle is a logit of not being a zero.
    sign <- ifelse(at$role == "zero" & m$zeros == "hurdle", -1, 1)
    return(refitted(fit, names, sign, c(stats::coef(fit), alpha = unname(1 / fit$theta[1]))))
  }
  if (is_poisson && !nzchar(m$random)) {
    return(refitted(stats::glm(formula, stats::poisson(), d, weights = w, epsilon = 1e-12), plain_names(at), sandwich = "HC0"))
  }
  if (nzchar(m$random) && m$points != "1") {
    if (!is_poisson || m$random != "(1 | g1)" || as.integer(m$points) > 25) no_counterpart("R has no such quadrature")
    fit <- lme4::glmer(formula, d, stats::poisson(), nAGQ = as.integer(m$points))
    return(refitted(fit, plain_names(at), 1, lme4::fixef(fit)))
  }
  fit <- suppressWarnings(glmmTMB::glmmTMB(formula, d, if (is_poisson) stats::poisson() else glmmTMB::nbinom2(), weights = w))
  estimate <- c(glmmTMB::fixef(fit)$cond, alpha = 1 / stats::sigma(fit))
  refitted(fit, ifelse(at$role == "dispersion", "alpha", plain_names(at)), 1, estimate, stats::vcov(fit)$cond)
}

linear <- function(m, at, d) {
  if (nzchar(m$random)) {
    fit <- lme4::lmer(formula_of(slopes(at), m$random), d, REML = m$method == "reml", control = lme4::lmerControl(optimizer = "bobyqa"))
    return(refitted(fit, plain_names(at), 1, lme4::fixef(fit)))
  }
  if (m$errors == "model") d <- d[rep(seq_len(nrow(d)), d$w), ]  # lm would take a frequency for a precision
  if (m$errors == "model") d$w <- 1
  refitted(stats::lm(formula_of(slopes(at)), d, weights = w), plain_names(at), sandwich = "HC1")
}

fitters <- list(
  binary = cumulative, ordered = cumulative, generalized = cumulative, partial = cumulative,
  adjacent = by_level, multinomial = by_level, continuation = continuation, conditional = conditional,
  poisson = counts, negative_binomial = counts, linear = linear
)

# Returns whether the model agrees.
check <- function(m) {
  if (nzchar(m$reason)) no_counterpart(m$reason)
  if (nzchar(m$random) && m$is_weighted == "true") no_counterpart("R's mixed models take no frequencies")
  if (!file.exists(m$data)) stop("this package has no rows; make one with `oddsladder bundle FILE --with-data`")
  at <- read(m$places)
  at$is_shared <- at$is_shared == "true"
  d <- read(m$data)
  for (group in grep("^g", names(d))) d[[group]] <- factor(d[[group]])
  ours <- read(m$coefficients, na.strings = "", colClasses = c(term = "character", level = "character", equation = "character"))
  found <- fitters[[m$family]](m, at, d)
  variance <- if (m$errors == "model") found$variance
  if (m$errors == "cluster" && !is.null(found$sandwich)) variance <- sandwich::vcovCL(found$fit, d$cluster, type = found$sandwich)
  position <- match(found$names, names(found$estimate))
  estimate <- found$sign * unname(found$estimate[position])
  error <- if (is.null(variance)) NA else unname(sqrt(diag(variance))[position])
  is_compared <- !is.null(variance) & at$role != "dispersion"
  # In standard errors. R's mixed and zero-inflated fits stop earlier, and difference their Hessians.
  within <- if (nzchar(m$random) || nzchar(m$zeros) || m$family == "negative_binomial") 1e-2 else 1e-4
  gap <- pmax(abs(estimate - ours$estimate), ifelse(is_compared, abs(error - ours$std_error), 0)) / ours$std_error
  differs <- is.na(gap) | gap > within
  cat(sprintf("%s: %d of %d coefficients agree with %s; the largest gap is %.0e standard errors.\n",
              m$model, sum(!differs), length(gap), class(found$fit)[1], max(gap)))
  if (is.null(variance)) cat(sprintf("  No counterpart for its standard errors (%s).\n", m$errors))
  if (any(differs)) print(cbind(ours[c("equation", "term", "level", "estimate", "std_error")], R = estimate, R_error = error)[differs, ])
  !any(differs)
}

status <- vapply(split(models, seq_len(nrow(models))), function(m) tryCatch(
  if (check(m)) 0 else 1,
  skip = function(why) { cat(sprintf("%s: no counterpart, as %s.\n", m$model, conditionMessage(why))); NA_real_ },
  error = function(why) { cat(sprintf("%s: could not be checked: %s\n", m$model, conditionMessage(why))); 2 }
), 0)
cat("Not compared: variances of random effects, the dispersion's standard error, tests, effects, variants, and which slopes a search frees.\n")
quit(status = if (any(status == 1, na.rm = TRUE)) 1 else if (all(is.na(status))) 2 else max(status, na.rm = TRUE))
