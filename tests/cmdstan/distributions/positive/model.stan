// Densities and tails with a lower bound. The shapes of gamma tails are constants,
// since CmdStan has their slopes only to five digits.
// No two calls share a parameter, so a wrong slope names its function.
parameters {
  vector<lower=0.3, upper=3>[107] positive;
  vector<lower=-2, upper=2>[8] any;
  vector<lower=3.1, upper=6>[8] large;
}
transformed parameters {
  array[50] real results = {
    lognormal_lpdf(positive[1] | any[1], positive[2]),
    lognormal_cdf(positive[3] | any[2], positive[4]),
    lognormal_lcdf(positive[5] | any[3], positive[6]),
    lognormal_lccdf(positive[7] | any[4], positive[8]),
    exponential_lpdf(positive[9] | positive[10]),
    exponential_cdf(positive[11] | positive[12]),
    exponential_lcdf(positive[13] | positive[14]),
    exponential_lccdf(positive[15] | positive[16]),
    gamma_lpdf(positive[17] | positive[18], positive[19]),
    gamma_cdf(positive[20] | 2.5, positive[21]),
    gamma_lcdf(positive[22] | 2.5, positive[23]),
    gamma_lccdf(positive[24] | 2.5, positive[25]),
    chi_square_lpdf(positive[26] | positive[27]),
    chi_square_cdf(positive[28] | 2.5),
    chi_square_lcdf(positive[29] | 2.5),
    chi_square_lccdf(positive[30] | 2.5),
    inv_gamma_lpdf(positive[31] | positive[32], positive[33]),
    inv_gamma_cdf(positive[34] | 2.5, positive[35]),
    inv_gamma_lcdf(positive[36] | 2.5, positive[37]),
    inv_gamma_lccdf(positive[38] | 2.5, positive[39]),
    inv_chi_square_lpdf(positive[40] | positive[41]),
    inv_chi_square_cdf(positive[42] | 2.5),
    inv_chi_square_lcdf(positive[43] | 2.5),
    inv_chi_square_lccdf(positive[44] | 2.5),
    scaled_inv_chi_square_lpdf(positive[45] | positive[46], positive[47]),
    scaled_inv_chi_square_cdf(positive[48] | 2.5, positive[49]),
    scaled_inv_chi_square_lcdf(positive[50] | 2.5, positive[51]),
    scaled_inv_chi_square_lccdf(positive[52] | 2.5, positive[53]),
    weibull_lpdf(positive[54] | positive[55], positive[56]),
    weibull_cdf(positive[57] | positive[58], positive[59]),
    weibull_lcdf(positive[60] | positive[61], positive[62]),
    weibull_lccdf(positive[63] | positive[64], positive[65]),
    frechet_lpdf(positive[66] | positive[67], positive[68]),
    frechet_cdf(positive[69] | positive[70], positive[71]),
    frechet_lcdf(positive[72] | positive[73], positive[74]),
    frechet_lccdf(positive[75] | positive[76], positive[77]),
    rayleigh_lpdf(positive[78] | positive[79]),
    rayleigh_cdf(positive[80] | positive[81]),
    rayleigh_lcdf(positive[82] | positive[83]),
    rayleigh_lccdf(positive[84] | positive[85]),
    loglogistic_lpdf(positive[86] | positive[87], positive[88]),
    loglogistic_cdf(positive[89] | positive[90], positive[91]),
    pareto_lpdf(large[1] | positive[92], positive[93]),
    pareto_cdf(large[2] | positive[94], positive[95]),
    pareto_lcdf(large[3] | positive[96], positive[97]),
    pareto_lccdf(large[4] | positive[98], positive[99]),
    pareto_type_2_lpdf(large[5] | any[5], positive[100], positive[101]),
    pareto_type_2_cdf(large[6] | any[6], positive[102], positive[103]),
    pareto_type_2_lcdf(large[7] | any[7], positive[104], positive[105]),
    pareto_type_2_lccdf(large[8] | any[8], positive[106], positive[107])
  };
}
model {
  target += results;
}
