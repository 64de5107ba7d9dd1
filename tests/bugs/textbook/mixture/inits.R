`lambda` <- c(530,NA)
`gap` <- 12
`tau` <- 0.1
