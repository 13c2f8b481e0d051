# Times quantreg on one plausible value's fits: each percentile under the weight and all replicates.
#   Rscript regression_quantreg.R STUDENTS.csv METHOD
suppressMessages(library(quantreg))
arguments <- commandArgs(trailingOnly = TRUE)
students <- read.csv(arguments[1])
x <- model.matrix(~ ESCS + AGE + ST004D01T + REPEAT + BELONG, students)
weights <- as.matrix(students[grep("^W_FST", names(students))])
weights <- weights / mean(weights)
fit <- function(w, tau) suppressWarnings(rq.fit(x * w, students$PV1READ * w, tau, method = arguments[2])$coefficients)
set.seed(1)
taken <- system.time(fits <- lapply(c(0.1, 0.5, 0.9), function(tau) apply(weights, 2, fit, tau)))
cat(taken[["user.self"]] + taken[["sys.self"]], sapply(fits, function(own) own[2, 1]), "\n")
