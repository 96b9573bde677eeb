# Writes r.json from R's packages, on the data of tests/simulated.py. Run it in this folder, after:
#   python -c "import sys; sys.path[:0] = ['..']; import simulated as s; [getattr(s, name)().to_csv(name + '.csv', index=False) for name in ('people', 'choices', 'stacked', 'designed')]"
suppressMessages({library(ordinal); library(VGAM); library(survival); library(lme4); library(survey)})
d <- read.csv("people.csv")
d$o <- factor(d$y, ordered = TRUE)
out <- list()
keep <- function(name, loglik, estimate, variance, at, sign = 1) {
  out[[name]] <<- list(loglik = as.numeric(loglik), x = sign * unname(estimate[at]), se = sqrt(unname(diag(as.matrix(variance)))[match(at, names(estimate))]))
}
plain <- function(name, m, at = "x", sign = 1) keep(name, logLik(m), coef(m), vcov(m), at, sign)

for (link in c("logit", "probit", "cloglog", "loglog")) plain(paste("ordered", link), clm(o ~ x + d + g, data = d, link = link))
plain("ordered cauchit", vglm(o ~ x + d + g, cumulative("cauchitlink", parallel = TRUE, reverse = TRUE), d, epsilon = 1e-13))
for (link in c("logit", "cloglog")) plain(paste("binary", link), clm(factor(y > 1) ~ x + d + g, data = d, link = sub("cloglog", "loglog", link)))
plain("scale", clm(o ~ x + d + g, scale = ~ d + x, data = d, control = list(gradTol = 1e-9)))
plain("generalized", clm(o ~ 1, nominal = ~ x + d + g, data = d), "1|2.x", -1)
plain("partial", clm(o ~ x + g, nominal = ~ d, data = d))
plain("adjacent", vglm(o ~ x + d + g, acat(parallel = FALSE ~ d), d, epsilon = 1e-13))
stages <- subset(merge(d, data.frame(stage = 1:3)), y >= stage)
plain("continuation", glm(y > stage ~ x + g + factor(stage) * d, binomial, stages, epsilon = 1e-13))
plain("multinomial", vglm(factor(y) ~ x + d + g, multinomial(refLevel = 1), d, epsilon = 1e-13), "x:1")
plain("linear", lm(score ~ x + d + g, d))
plain("poisson plain", glm(visits ~ x + d + g + offset(log(time)), poisson, d, epsilon = 1e-13))
for (family in c("poisson", "negative_binomial")) {
  f <- visits ~ x + d + g + offset(log(time)) | x + d + g
  dist <- sub("negative_binomial", "negbin", family)
  plain(paste(family, "inflated"), pscl::zeroinfl(f, d, dist = dist, reltol = 1e-14), "count_x")
  plain(paste(family, "hurdle"), pscl::hurdle(f, d, dist = dist, reltol = 1e-14), "count_x")
}
m <- glmmTMB::glmmTMB(visits ~ x + d + g + offset(log(time)), d, glmmTMB::nbinom2)
keep("negative_binomial plain", logLik(m), fixef(m)$cond, vcov(m)$cond, "x")
m <- clogit(chosen ~ price + option + I((option == "q") * income) + I((option == "r") * income) + I((option == "s") * income) + strata(case), read.csv("choices.csv"))
plain("conditional", m, "price")

for (points in c(1, 3, 9)) {
  m <- clmm(o ~ x + d + g + (1 | group), data = d, nAGQ = points, control = list(gradTol = 1e-8))
  plain(paste("multilevel ordered", points), m)
}
m <- glmmTMB::glmmTMB(visits ~ x + d + g + (1 | region) + (1 + x | group), d, poisson)
keep("multilevel poisson", logLik(m), fixef(m)$cond, vcov(m)$cond, "x")
m <- glmmTMB::glmmTMB(visits ~ x + d + g + (1 | group), d, glmmTMB::nbinom2)
keep("multilevel negative_binomial", logLik(m), fixef(m)$cond, vcov(m)$cond, "x")
for (method in c("ml", "reml")) {
  m <- lmer(score ~ x + d + g + (1 | region) + (1 + x | group), d, REML = method == "reml", control = lmerControl(optimizer = "bobyqa"))
  keep(paste("multilevel linear", method), logLik(m), fixef(m), vcov(m), "x")
  effects <- ranef(m, condVar = TRUE)$region
  out[[paste("variances", method)]] <- list(all = as.data.frame(VarCorr(m))$vcov, region = effects[, 1], spread = sqrt(c(attr(effects, "postVar"))))
}

design <- subset(svydesign(~group, strata = ~region, weights = ~w, data = d), x > -1.5)
m <- svyglm(I(y > 1) ~ x + d + g, design, family = quasibinomial, epsilon = 1e-13)
keep("survey binary", 0, coef(m), vcov(m), "x")
rao <- function(design) with(svychisq(~ g + y, design), unname(c(statistic, parameter, p.value)))
out$rao_scott <- list(survey = rao(design), weights = rao(svydesign(~1, weights = ~w, data = d)))
m <- clm(o ~ x + d + g, data = d)
keep("clustered ordered", logLik(m), coef(m), sandwich::vcovCL(m, d$group, type = "HC0"), "x")
m <- lm(score ~ x + d + g, d)
keep("clustered linear", logLik(m), coef(m), sandwich::vcovCL(m, d$group, type = "HC1"), "x")

thresholds <- function(m) list(estimate = unname(m$alpha), se = unname(sqrt(diag(vcov(m)))[seq_along(m$alpha)]))
out[["thresholds ordered logit"]] <- thresholds(clm(o ~ x + d + g, data = d))
out[["thresholds generalized"]] <- thresholds(clm(o ~ 1, nominal = ~ x + d + g, data = d))
out[["thresholds partial"]] <- thresholds(clm(o ~ x + g, nominal = ~ d, data = d))

# Williams's search, by hand on clm's fits.
free <- c("x", "d", "time", "w"); held <- c(); steps <- c()
repeat {
  m <- clm(reformulate(c("1", held), "o"), nominal = reformulate(c("1", free)), data = d)
  p <- sapply(free, function(term) {
    at <- paste0(c("1|2.", "2|3.", "3|4."), term); gaps <- diff(diag(3)); gap <- gaps %*% coef(m)[at]
    pchisq(c(t(gap) %*% solve(gaps %*% vcov(m)[at, at] %*% t(gaps), gap)), 2, lower.tail = FALSE)
  })
  if (!length(free) || max(p) < 0.05) break
  held <- c(held, free[which.max(p)]); steps <- c(steps, max(p)); free <- setdiff(free, held)
}
out$search <- list(order = held, p = steps, loglik = as.numeric(logLik(m)))

counts <- rbind(c(12, 5, 9), c(3, 14, 0), c(6, 2, 1)); test <- suppressWarnings(chisq.test(counts)); set.seed(1)
out$table <- list(p = test$p.value, v = sqrt(unname(test$statistic) / sum(counts) / 2), residuals = c(test$stdres),
  g2 = loglin(counts, list(1, 2), print = FALSE)$lrt, fisher = fisher.test(rbind(c(7, 2), c(1, 5)))$p.value,
  simulated = chisq.test(counts, simulate.p.value = TRUE, B = 1e6)$p.value)
few <- head(d, 80)
m <- logistf::logistf(I(y > 2 | d == 1) ~ x + d, few)
out$firth <- lapply(list(estimate = coef(m), std_error = sqrt(diag(vcov(m))), conf_low = m$ci.lower, conf_high = m$ci.upper, p_value = m$prob), function(v) unname(v[2:3]))
m <- clm(o ~ x + d, data = few)
out$profile <- list(conf_low = unname(confint(m)[, 1]), conf_high = unname(confint(m)[, 2]), p_value = drop1(m, test = "Chisq")[2:3, "Pr(>Chi)"])

copies <- split(read.csv("stacked.csv"), ~copy)[-1]
fits <- function(formula) mice::as.mira(lapply(copies, function(each) lm(formula, each)))
row <- mice::pool(fits(score ~ x + d + g))$pooled[2, ]
out$pooled <- list(estimate = row$estimate, std_error = sqrt(row$t), df = row$df, missing_information = row$fmi)
logits <- function(formula) lapply(copies, function(each) glm(formula, binomial, each, epsilon = 1e-13))
out$d1 <- unname(mitml::testModels(logits(y > 1 ~ x + d + g), logits(y > 1 ~ x + d), method = "D1")$test[1, 1:4])

e <- read.csv("designed.csv")
# svyglm has a variable of its own called g.
s <- transform(e, kind = g, g = NULL)
surveyed <- function(name, design) {
  m <- svyglm(I(y > 1) ~ x + d + kind, design, family = quasibinomial, epsilon = 1e-13)
  keep(name, 0, coef(m), vcov(m), "x")
}
replicated <- function(columns = "^r[0-9]+$", ...) svrepdesign(data = s, weights = ~w, repweights = columns, mse = TRUE, ...)
surveyed("replicates brr", replicated("^h[0-9]+$", type = "BRR"))
surveyed("replicates fay", replicated(type = "Fay", rho = 0.5))
surveyed("replicates jackknife", replicated(type = "JK1", scale = 23 / 24))
surveyed("replicates bootstrap", replicated(type = "other", scale = 1 / 24, rscales = 1))
surveyed("replicates sdr", replicated(type = "successive-difference"))
surveyed("one stage", svydesign(~group, strata = ~region, fpc = ~groups, weights = ~w, data = s))
surveyed("two stages", svydesign(~ group + house, strata = ~region, fpc = ~ groups + houses, weights = ~w, data = s))
plain("matched", clogit(y > 2 ~ x + d + g + strata(set), e, method = "exact"))
plain("crossed ordered", clmm(factor(rating) ~ x + d + g + (1 | group) + (1 | item), data = e, control = list(gradTol = 1e-8)))
crossed <- list(binary = list("I(rating > 0)", binomial), poisson = list("visits", poisson), negative_binomial = list("more", glmmTMB::nbinom2))
for (name in names(crossed)) {
  m <- glmmTMB::glmmTMB(reformulate(c("x + d + g + (1 | item)", if (name == "negative_binomial") "(1 | group)" else "(1 + x | group)"), crossed[[name]][[1]]), e, crossed[[name]][[2]])
  keep(paste("crossed", name), logLik(m), fixef(m)$cond, vcov(m)$cond, "x")
}
for (method in c("ml", "reml")) {
  m <- lmer(rating ~ x + d + g + (1 + x | group) + (1 | item), e, REML = method == "reml", control = lmerControl(optimizer = "bobyqa"))
  keep(paste("crossed linear", method), logLik(m), fixef(m), vcov(m), "x")
}
jsonlite::write_json(out, "r.json", digits = 12, auto_unbox = TRUE, pretty = TRUE)
