`Ed` <- 2
`Flo` <- 2
`Cy` <- 2
`Ada1` <- 1
