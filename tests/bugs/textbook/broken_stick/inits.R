`x.change` <- 0
`alpha` <- 0.5
`beta` <- c(-0.4,-1)
`tau` <- 100
