// Densities and tails on the whole line and on intervals.
// No two calls share a parameter, so a wrong slope names its function.
parameters {
  vector<lower=-2, upper=2>[92] any;
  vector<lower=0.3, upper=3>[59] positive;
  vector<lower=0.05, upper=0.95>[14] chance;
  vector<lower=-4, upper=-2.1>[4] low;
  vector<lower=3.1, upper=6>[4] large;
  vector<lower=-3, upper=3>[4] angle;
  vector<lower=0.7, upper=2>[4] time;
  vector<lower=0.8, upper=2>[4] gap;
  vector<lower=0.1, upper=0.3>[4] delay;
  vector<lower=0.35, upper=0.65>[4] middle;
  vector<lower=0.1, upper=0.5>[1] small;
}
transformed parameters {
  array[59] real results = {
    normal_lpdf(any[1] | any[2], positive[1]),
    normal_cdf(any[3] | any[4], positive[2]),
    normal_lcdf(any[5] | any[6], positive[3]),
    normal_lccdf(any[7] | any[8], positive[4]),
    std_normal_lpdf(any[9]),
    std_normal_cdf(any[10]),
    std_normal_lcdf(any[11]),
    std_normal_lccdf(any[12]),
    student_t_lpdf(any[13] | positive[5], any[14], positive[6]),
    student_t_cdf(any[15] | positive[7], any[16], positive[8]),
    student_t_lcdf(any[17] | positive[9], any[18], positive[10]),
    student_t_lccdf(any[19] | positive[11], any[20], positive[12]),
    cauchy_lpdf(any[21] | any[22], positive[13]),
    cauchy_cdf(any[23] | any[24], positive[14]),
    cauchy_lcdf(any[25] | any[26], positive[15]),
    cauchy_lccdf(any[27] | any[28], positive[16]),
    double_exponential_lpdf(any[29] | any[30], positive[17]),
    double_exponential_cdf(any[31] | any[32], positive[18]),
    double_exponential_lcdf(any[33] | any[34], positive[19]),
    double_exponential_lccdf(any[35] | any[36], positive[20]),
    logistic_lpdf(any[37] | any[38], positive[21]),
    logistic_cdf(any[39] | any[40], positive[22]),
    logistic_lcdf(any[41] | any[42], positive[23]),
    logistic_lccdf(any[43] | any[44], positive[24]),
    gumbel_lpdf(any[45] | any[46], positive[25]),
    gumbel_cdf(any[47] | any[48], positive[26]),
    gumbel_lcdf(any[49] | any[50], positive[27]),
    gumbel_lccdf(any[51] | any[52], positive[28]),
    skew_normal_lpdf(any[53] | any[54], positive[29], any[55]),
    skew_normal_cdf(any[56] | any[57], positive[30], any[58]),
    skew_normal_lcdf(any[59] | any[60], positive[31], any[61]),
    skew_normal_lccdf(any[62] | any[63], positive[32], any[64]),
    exp_mod_normal_lpdf(any[65] | any[66], positive[33], positive[34]),
    exp_mod_normal_cdf(any[67] | any[68], positive[35], positive[36]),
    exp_mod_normal_lcdf(any[69] | any[70], positive[37], positive[38]),
    exp_mod_normal_lccdf(any[71] | any[72], positive[39], positive[40]),
    skew_double_exponential_lpdf(any[73] | any[74], positive[41], chance[1]),
    skew_double_exponential_cdf(any[75] | any[76], positive[42], chance[2]),
    skew_double_exponential_lcdf(any[77] | any[78], positive[43], chance[3]),
    skew_double_exponential_lccdf(any[79] | any[80], positive[44], chance[4]),
    uniform_lpdf(any[81] | low[1], large[1]),
    uniform_cdf(any[82] | low[2], large[2]),
    uniform_lcdf(any[83] | low[3], large[3]),
    uniform_lccdf(any[84] | low[4], large[4]),
    beta_lpdf(chance[5] | positive[45], positive[46]),
    beta_cdf(chance[6] | positive[47], positive[48]),
    beta_lcdf(chance[7] | positive[49], positive[50]),
    beta_lccdf(chance[8] | positive[51], positive[52]),
    beta_proportion_lpdf(chance[9] | chance[10], positive[53]),
    beta_proportion_lcdf(chance[11] | chance[12], positive[54]),
    beta_proportion_lccdf(chance[13] | chance[14], positive[55]),
    von_mises_lpdf(angle[1] | any[85], positive[56]),
    von_mises_cdf(angle[2] | any[86], positive[57]),
    von_mises_lcdf(angle[3] | any[87], positive[58]),
    von_mises_lccdf(angle[4] | any[88], positive[59]),
    wiener_lpdf(time[1] | gap[1], delay[1], middle[1], any[89]),
    wiener_lpdf(time[2] | gap[2], delay[2], middle[2], any[90], small[1]),
    wiener_lcdf_unnorm(time[3], gap[3], delay[3], middle[3], any[91]),
    wiener_lccdf_unnorm(time[4], gap[4], delay[4], middle[4], any[92])
  };
}
model {
  target += results;
}
