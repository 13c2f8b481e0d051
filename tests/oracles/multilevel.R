# Asks R's WeMix and lme4 for the stored answers, on the simulated samples or on the real files:
#   Rscript tests/oracles/multilevel.R simulated > tests/oracles/multilevel-simulated.json
#   PISALENS_TEST_DATA=... Rscript tests/oracles/multilevel.R real > tests/oracles/multilevel-real.json
suppressMessages({library(WeMix); library(lme4); library(jsonlite)})
read_real <- function(file) haven::zap_labels(haven::read_sav(file.path(Sys.getenv("PISALENS_TEST_DATA"), file)))
is_real <- match.arg(commandArgs(trailingOnly = TRUE), c("simulated", "real")) == "real"

pisa <- if (is_real) read_real("pisa2018-tur/CY07_MSU_STU_QQQ.sav") else read.csv("tests/oracles/simulated-pisa-2018.csv")
pisa <- with(pisa, data.frame(y = PV1READ, school = CNTSCHID, w = W_FSTUWT, ESCS, AGE, male = ST004D01T - 1))
pisa$base <- ave(pisa$w, pisa$school)
pisa <- na.omit(pisa)
pisa$context <- ave(pisa$ESCS * pisa$w, pisa$school) / ave(pisa$w, pisa$school)

oecd <- function(d) transform(d, w1 = w / ave(w, school), w2 = ave(w, school, FUN = sum))
weighted <- function(formula, d) suppressMessages(suppressWarnings(mix(formula, d, c("w1", "w2"), cWeights = TRUE)))

# The variances, then the covariances, then the residual variance.
components <- function(blocks, residual) {
  c(unlist(lapply(blocks, diag)), unlist(lapply(blocks, function(m) m[lower.tri(m)])), residual)
}
from_wemix <- function(fit) {
  found <- fit$varDF
  covariances <- found$vcov[!is.na(found$var2)]
  variances <- found$vcov[is.na(found$var2)]
  list(coefficients = unname(fit$coef), se = unname(fit$SE),
       components = I(c(head(variances, -1), covariances, tail(variances, 1))))
}
from_lme4 <- function(formula, start = NULL) {
  fit <- lmer(formula, pisa, REML = FALSE, start = start, control = lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10)))
  list(coefficients = unname(fixef(fit)), components = unname(components(VarCorr(fit), sigma(fit)^2)))
}

answers <- list(
  intercept = from_wemix(weighted(y ~ ESCS + context + male + (1 | school), oecd(pisa))),
  slope = from_wemix(weighted(y ~ ESCS + context + male + (1 + ESCS | school), oecd(pisa))),
  school_weights = from_wemix(weighted(y ~ ESCS + male + (1 | school), transform(pisa, w1 = 1, w2 = base))),
  given_weights = from_wemix(weighted(y ~ ESCS + male + (1 | school), transform(pisa, w1 = AGE - 14, w2 = base))),
  unweighted = from_lme4(y ~ ESCS + male + (1 | school)),
  cross_level = from_lme4(y ~ ESCS * context + male + (1 + ESCS | school)),
  uncorrelated = from_lme4(y ~ ESCS + male + (1 + ESCS + male || school)),
  # From its own start, lme4 stops at a worse fit of the real file, with a deviance 5.8 higher.
  two_slopes = from_lme4(y ~ ESCS + male + (1 + ESCS + male | school), c(1, 0, 0, 0.1, 0, 0.1))
)

if (!is_real) {
  # A jackknife drops a whole school from each replicate.
  timss <- read.csv("tests/oracles/simulated-timss-2019.csv")
  estimate <- function(factor) {
    d <- subset(with(timss, data.frame(y = BSMMAT01, school = IDSCHOOL, w = TOTWGT * factor)), w > 0)
    fit <- from_wemix(weighted(y ~ 1 + (1 | school), oecd(d)))
    c(fit$coefficients, fit$components, 100 * fit$components[1] / sum(fit$components))
  }
  moves <- outer(timss$JKZONE, unique(timss$JKZONE), "==") * (2 * timss$JKREP - 1)
  full <- estimate(1)
  answers$jackknife <- list(estimate = full, se = sqrt(rowSums((apply(1 + cbind(moves, -moves), 2, estimate) - full)^2) / 2))
}
answers$versions <- sapply(c("WeMix", "lme4"), function(name) as.character(packageVersion(name)), simplify = FALSE)
cat(toJSON(answers, digits = 9, auto_unbox = TRUE, pretty = TRUE), "\n", sep = "")
