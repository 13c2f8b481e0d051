# Seconds that R's survey takes for one country, ten plausible values and 80 replicates:
#   Rscript statistics_survey.R STUDENTS.sav
suppressMessages({library(survey); library(haven); library(jsonlite)})
d <- as.data.frame(zap_labels(read_sav(commandArgs(TRUE)[1],
  col_select = matches("^(PV\\d+MATH|W_FST.*|ESCS|AGE|ST004D01T|ST013Q01TA|CNTSCHID)$"))))
pvs <- paste0("PV", 1:10, "MATH")
all <- svrepdesign(data = d, weights = ~W_FSTUWT, repweights = "W_FSTURWT[0-9]+", type = "Fay", rho = 0.5, mse = TRUE)
known <- subset(all, !is.na(ESCS))
each <- function(f) function() lapply(pvs, f)
formula <- function(text, pv) as.formula(gsub("PV", pv, text))
mid_rank <- function(order, w) { r <- numeric(length(w)); r[order] <- cumsum(w[order]) - w[order] / 2; r }
bounds <- c(-Inf, 357.77, 420.07, 482.38, 544.68, 606.99, 669.30, Inf)
school <- factor(known$variables$CNTSCHID)
by_escs <- order(known$variables$ESCS)

statistics <- list(
  mean = function() svymean(reformulate(pvs), all),
  sd = each(function(pv) svyvar(formula("~PV", pv), all)),
  percentiles = each(function(pv) svyquantile(formula("~PV", pv), all, c(.1, .25, .5, .75, .9), interval.type = "quantile")),
  shares = function() svymean(~factor(ST013Q01TA), all, na.rm = TRUE),
  levels = each(function(pv) svymean(formula("~cut(PV, bounds)", pv), all)),
  pearson = each(function(pv) withReplicates(known, function(w, d) cov.wt(cbind(d[[pv]], d$ESCS), w, cor = TRUE)$cor[1, 2])),
  spearman = each(function(pv) {
    by_score <- order(known$variables[[pv]])
    withReplicates(known, function(w, d) cov.wt(cbind(mid_rank(by_score, w), mid_rank(by_escs, w)), w, cor = TRUE)$cor[1, 2])
  }),
  gap = function() svyby(reformulate(pvs), ~ST004D01T, all, svymean, covmat = TRUE),
  equity = each(function(pv) withReplicates(known, function(w, d) {
    quarter <- ceiling(4 * mid_rank(by_escs, w) / sum(w))
    c(rowsum(w * d[[pv]], quarter) / rowsum(w, quarter), coef(lm.wfit(cbind(1, d$ESCS), d[[pv]], w)),
      sum(rowsum(w * d[[pv]], school)^2 / rowsum(w, school)), sum(rowsum(w * (quarter == 1), school)^2 / rowsum(w, school)))
  })),
  linear = each(function(pv) svyglm(formula("PV ~ ESCS + AGE", pv), known)),
  logistic = each(function(pv) svyglm(formula("I(PV >= 420.07) ~ ESCS + AGE", pv), known, family = quasibinomial()))
)
cat(toJSON(lapply(statistics, function(f) min(replicate(3, system.time(f())[["elapsed"]]))), auto_unbox = TRUE), "\n")
