# Asks R's survey, mitools, quantreg and nnet for the stored answers on regressions:
#   Rscript tests/oracles/regression.R simulated > tests/oracles/regression-simulated.json
#   PISALENS_TEST_DATA=... Rscript tests/oracles/regression.R real > tests/oracles/regression-real.json
suppressMessages({library(survey); library(mitools); library(quantreg); library(nnet); library(jsonlite)})
is_real <- match.arg(commandArgs(trailingOnly = TRUE), c("simulated", "real")) == "real"
read_real <- function(file) {
  as.data.frame(haven::zap_labels(haven::read_sav(file.path(Sys.getenv("PISALENS_TEST_DATA"), file),
    col_select = matches("^(PV\\d+(MATH|READ)|W_FST.*|ESCS|AGE|IMMIG|ST004D01T|ST013Q01TA|CNTSCHID)$"))))
}
pisa <- if (is_real) read_real("pisa2018-tur/CY07_MSU_STU_QQQ.sav") else read.csv("tests/oracles/simulated-pisa-2018.csv")
pisa$male <- as.numeric(pisa$ST004D01T == 2)

fay_of <- function(students, pvs = 1:10) lapply(pvs, function(pv) {
  students$math <- students[[paste0("PV", pv, "MATH")]]
  students$read <- students[[paste0("PV", pv, "READ")]]
  svrepdesign(data = students, weights = ~W_FSTUWT, repweights = "W_FSTURWT[0-9]+", type = "Fay", rho = 0.5, mse = TRUE, degf = 80)
})
complete <- pisa[!is.na(pisa$ESCS), ]
fay <- fay_of(complete)

combined <- function(fit, designs) {
  fits <- lapply(designs, fit)
  MIcombine(lapply(fits, function(f) as.vector(coef(f))), lapply(fits, function(f) as.matrix(vcov(f))))
}
pooled <- function(fit, designs = fay, kept = TRUE) {
  result <- combined(fit, designs)
  list(estimate = I(as.vector(coef(result))[kept]), se = I(as.vector(sqrt(diag(vcov(result))))[kept]))
}
own <- function(statistic, designs = fay) pooled(function(design) withReplicates(design, statistic), designs)
quantiles <- function(formula, taus) function(w, d) {
  x <- model.matrix(formula, d)[w > 0, ]
  y <- d[[all.vars(formula)[1]]][w > 0]
  as.vector(sapply(taus, function(tau) rq.wfit(x, y, tau, w[w > 0] / mean(w), method = "br")$coefficients))
}
with_dummies <- function(formula, terms) function(w, d) {
  d$w <- w
  fit <- lm(update(formula, ~ . + factor(CNTSCHID)), d, weights = w)
  c(coef(fit)[terms], summary(fit)$r.squared, 1 - deviance(fit) / deviance(lm(update(formula, ~ factor(CNTSCHID)), d, weights = w)))
}

answers <- list(quantile = own(quantiles(read ~ ESCS + male + AGE, c(0.1, 0.5, 0.9))))
if (!is_real) {
  timss <- subset(read.csv("tests/oracles/simulated-timss-2019.csv"), !is.na(BSBGHER))
  timss$CNTSCHID <- timss$IDSCHOOL
  moves <- outer(timss$JKZONE, 1:75, "==") * (2 * timss$JKREP - 1)
  jackknife <- lapply(1:5, function(pv) {
    timss$math <- timss[[paste0("BSMMAT0", pv)]]
    svrepdesign(data = timss, weights = ~TOTWGT, repweights = (1 + cbind(moves, -moves)) * timss$TOTWGT,
                type = "other", scale = 0.5, rscales = 1, mse = TRUE, combined.weights = TRUE)
  })
  tight <- glm.control(epsilon = 1e-13, maxit = 50)
  # Each student's chances, from a logistic and from a multinomial fit, with some values changed.
  logit <- function(w, d) {
    d$w <- w / mean(w)
    fit <- glm(I(math >= 420.07) ~ ESCS * male + I(ESCS^2), quasibinomial(), d, weights = w, control = tight)
    function(...) weighted.mean(predict(fit, transform(d, ...), type = "response"), w)
  }
  thirds <- function(w, d) {
    d$w <- w / mean(w)
    d$third <- cut(d$math, c(-Inf, 430, 510, Inf), right = FALSE)
    multinom(third ~ ESCS + male, d, weights = w, reltol = 1e-15, maxit = 1000, trace = FALSE)
  }
  spread <- function(x, w) sqrt(weighted.mean((x - weighted.mean(x, w))^2, w))
  filled <- transform(pisa, gap = is.na(ESCS), origin = addNA(factor(IMMIG)),
                      ESCS = replace(ESCS, is.na(ESCS), weighted.mean(ESCS, W_FSTUWT, na.rm = TRUE)))
  with_origin <- complete[!is.na(complete$IMMIG), ]
  tested <- combined(function(d) svyglm(read ~ ESCS + factor(IMMIG), d), fay_of(with_origin))
  odds <- combined(function(d) svyglm(I(math >= 420.07) ~ ESCS + male, d, family = quasibinomial(), control = tight), fay)
  first <- svyglm(read ~ ESCS + factor(IMMIG), fay_of(with_origin, 1)[[1]])

  answers <- c(answers, list(
    quantile_jackknife = own(quantiles(math ~ BSBGHER, 0.25), jackknife),
    quantile_pv_predictor = own(quantiles(read ~ math, 0.75), fay_of(pisa)),
    absorbed = own(with_dummies(read ~ ESCS + male, c("ESCS", "male"))),
    absorbed_survey = pooled(function(d) svyglm(read ~ ESCS + male + factor(CNTSCHID), d), kept = 2:3),
    absorbed_jackknife = own(with_dummies(math ~ BSBGHER, "BSBGHER"), jackknife),
    one_sample = pooled(function(d) svyglm(read ~ male, d), fay_of(with_origin)),
    multinomial = own(function(w, d) as.vector(t(coef(thirds(w, d))))),
    multinomial_margins = own(function(w, d) {
      fit <- thirds(w, d)
      at <- function(...) colSums(w * predict(fit, transform(d, ...), type = "probs")) / sum(w)
      as.vector(rbind((at(ESCS = ESCS + 1e-4) - at(ESCS = ESCS - 1e-4)) / 2e-4, at(male = 1) - at(male = 0)))
    }),
    logistic_effects = own(function(w, d) {
      at <- logit(w, d)
      c((at(ESCS = ESCS + 1e-4) - at(ESCS = ESCS - 1e-4)) / 2e-4, at(male = 1) - at(male = 0), at(ESCS = -1), at(ESCS = 1))
    }),
    # svypredmeans gives the estimates. Its variance is an approximation, so that is replicated here.
    predictive_means = list(
      estimate = pooled(function(d) svypredmeans(svyglm(read ~ ESCS, design = d), ~factor(male)))$estimate,
      se = own(function(w, d) {
        d$w <- w
        fit <- lm(read ~ ESCS + male, d, weights = w)
        sapply(0:1, function(sex) weighted.mean(predict(fit, transform(d, male = sex)), w))
      })$se),
    standardised = own(function(w, d) {
      d$w <- w
      coef(lm(read ~ ESCS + male, d, weights = w))[-1] * c(spread(d$ESCS, w), spread(d$male, w)) / spread(d$read, w)
    }),
    indicators = pooled(function(d) svyglm(read ~ ESCS + origin + gap, d), fay_of(filled)),
    losses = lapply(pooled(function(d) svymean(~as.numeric(is.na(ESCS)) + as.numeric(is.na(IMMIG)) + as.numeric(is.na(ESCS + IMMIG)), d),
                           fay_of(pisa, c(1, 1))), function(x) I(100 * x)),
    odds = list(estimate = exp(coef(odds))[-1], low = exp(coef(odds) - qnorm(0.975) * sqrt(diag(vcov(odds))))[-1],
                high = exp(coef(odds) + qnorm(0.975) * sqrt(diag(vcov(odds))))[-1]),
    chi_square = list(
      one_pv = as.vector(regTermTest(first, ~factor(IMMIG), df = Inf)$chisq),
      all_pvs = as.vector(coef(tested)[3:4] %*% solve(vcov(tested)[3:4, 3:4], coef(tested)[3:4])))
  ))
}
cat(toJSON(answers, digits = 12, pretty = TRUE), "\n")
