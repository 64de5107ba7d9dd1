generated quantities {
  int roll = categorical_rng(rep_vector(1.0 / 6, 6));
}
