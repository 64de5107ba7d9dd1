`travel` <- 2
`breathless` <- 2
`p.smoker` <- c(0.6,0.4)
`p.infection` <- structure(c(0.98,0.85,0.02,0.15), .Dim = c(2,2))
`p.tumour` <- structure(c(0.97,0.8,0.03,0.2), .Dim = c(2,2))
`p.cough` <- structure(c(0.75,0.4,0.25,0.6), .Dim = c(2,2))
`p.shadow` <- structure(c(0.9,0.05,0.1,0.95), .Dim = c(2,2))
`p.breathless` <- structure(c(0.9,0.35,0.3,0.1,0.1,0.65,0.7,0.9), .Dim = c(2,2,2))
