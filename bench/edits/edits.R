# Lines that refault, and what trace advises in their place. Usage: edits.R [CASE [edited]]
words <- commandArgs(trailingOnly = TRUE)
edited <- length(words) > 1
set.seed(1)
size <- 400000
data <- data.frame(matrix(rnorm(size * 8), size))
design <- if (edited) model.matrix(X1 ~ ., data)

fit <- function(picks) {
  if (edited) return(.lm.fit(design[picks, ], data$X1[picks])$coefficients[2])
  coef(lm(X1 ~ ., data, subset = picks))[[2]]
}

if (length(words)) {
  statistic <- get(words[1])
  seconds <- system.time(results <- replicate(8, statistic(sample.int(size, replace = TRUE))))
  cat(seconds[["elapsed"]], signif(sd(results), 6), "\n")
} else {
  cat("fit\n")
}
