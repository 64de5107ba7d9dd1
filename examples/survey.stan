// Two groups answer the same multiple-choice questions. From their answers,
// how likely is each new respondent to belong to the second group?
functions {
  /** The log probability of one person's answers, given a group's habits. */
  real answers_lpmf(array[] int answers, array[] vector habits) {
    real total = 0;
    for (q in 1 : size(answers)) {
      total += categorical_lpmf(answers[q] | habits[q]);
    }
    return total;
  }
}
data {
  int<lower=1> people;
  int<lower=1> questions;
  int<lower=2> choices;
  array[people] int<lower=1, upper=2> group;
  array[people, questions] int<lower=1, upper=choices> answer;
  int<lower=0> newcomers;
  array[newcomers, questions] int<lower=1, upper=choices> new_answer;
}
parameters {
  array[2, questions] simplex[choices] habit;
  real<lower=0, upper=1> share; // of the second group
}
model {
  share ~ beta(2, 2);
  for (g in 1 : 2) {
    habit[g] ~ dirichlet(rep_vector(1, choices));
  }
  for (i in 1 : people) {
    target += bernoulli_lupmf(group[i] - 1 | share);
    answer[i] ~ answers(habit[group[i]]);
  }
}
generated quantities {
  vector[newcomers] chance_of_second;
  for (i in 1 : newcomers) {
    real evidence = answers_lpmf(new_answer[i] | habit[2])
                    - answers_lpmf(new_answer[i] | habit[1]);
    chance_of_second[i] = inv_logit(logit(share) + evidence);
  }
}
