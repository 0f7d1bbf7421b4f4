# R: logistic regression by reweighted least squares, in vectorised style.
set.seed(3)
n <- 400000
x <- matrix(rnorm(n * 12), n)
y <- rbinom(n, 1, plogis(x %*% seq(-1, 1, length.out = 12)))
start <- proc.time()[[3]]
beta <- rep(0, 12)
for (step in 1:12) {
  p <- as.vector(1 / (1 + exp(-x %*% beta)))
  beta <- beta + solve(crossprod(x * (p * (1 - p)), x), colSums(x * (y - p)))
}
cat(proc.time()[[3]] - start, sprintf("%.6f", sum(abs(beta))), "\n")
