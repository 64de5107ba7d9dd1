`people` <- 5
`items` <- 4
`grades` <- c(2,3,4,4)
`gamma` <- structure(c(0,1,-1,2,NA,2,0.5,3,NA,NA,2,4), .Dim = c(4,3))
`slope` <- 1.5
`grade` <- structure(c(1,1,2,NA,1,1,2,3,3,2,3,NA,3,3,4,1,1,2,3,1), .Dim = c(5,4))
