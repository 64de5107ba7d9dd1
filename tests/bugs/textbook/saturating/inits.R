`alpha` <- 2
`beta` <- 1
`gamma` <- 0.9
