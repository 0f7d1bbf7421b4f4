size <- 5 * 2^20
doubled <- function(x) {
  y <- x[1]
  x * 2 + y # site: primitive
}
lazily <- function(value) sum(value)
resample <- function(x) {
  total <- lazily(doubled(x))
  total + length(rev(x)) # site: library
}
x <- rep(1.5, size)
for (round in 1:6) total <- resample(x)
last <- rev(x) # site: top
cat(total, format(doubled), "\n")
