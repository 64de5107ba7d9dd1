//! The Stan functions that sum over a chain, and recover its states.

use crate::draft::Draft;

const FORWARD: &str = "// The forward algorithm. Element [t, k] is the log probability of all the
// terms up to step t, with state k at that step.
array[] vector FORWARD(array[] vector lprob, array[] matrix lstep) {
int K = rows(lprob[1]);
array[size(lprob)] vector[K] forward;
forward[1] = lprob[1] + lstep[1, 1]';
for (t in 2:size(lprob)) {
for (k in 1:K) {
vector[K] paths = forward[t - 1] + col(lstep[t], k);
// A sum over no possible path would make the gradient NaN.
forward[t, k] = max(paths) == negative_infinity() ? negative_infinity() : log_sum_exp(paths) + lprob[t, k];
}
}
return forward;
}
";

const SMOOTH: &str = "// The probability of each state at each step, given the whole chain's data.
array[] vector SMOOTH(array[] vector forward, array[] matrix lstep) {
int T = size(forward);
int K = rows(forward[1]);
array[T] vector[K] prob = rep_array(rep_vector(0, K), T);
prob[T] = softmax(forward[T]);
for (back in 1:T - 1) {
int t = T - back;
for (k in 1:K) {
if (prob[t + 1, k] > 0) {
prob[t] += prob[t + 1, k] * softmax(forward[t] + col(lstep[t + 1], k));
}
}
prob[t] /= sum(prob[t]);
}
return prob;
}
";

const DRAW: &str = "// One draw of the whole chain, from its last step back to its first.
array[] int DRAW(array[] vector forward, array[] matrix lstep) {
int T = size(forward);
array[T] int path;
path[T] = categorical_rng(softmax(forward[T]));
for (back in 1:T - 1) {
int t = T - back;
path[t] = categorical_rng(softmax(forward[t] + col(lstep[t + 1], path[t + 1])));
}
return path;
}
";

/// Their names.
pub struct Functions {
    pub forward: String,
    pub smooth: String,
    pub draw: String,
}

impl Functions {
    pub fn new(draft: &Draft) -> Self {
        let named = |prefix: String| Functions {
            forward: format!("{prefix}_forward"),
            smooth: format!("{prefix}_probabilities"),
            draw: format!("{prefix}_rng"),
        };
        let prefixes =
            std::iter::once("chain".to_owned()).chain((2..).map(|number| format!("chain{number}")));
        let is_free = |names: &Functions| {
            [&names.forward, &names.smooth, &names.draw].iter().all(|name| !draft.is_taken(name))
        };
        prefixes.map(named).find(is_free).expect("the names have no end")
    }

    pub fn definitions(&self) -> [String; 3] {
        [
            FORWARD.replace("FORWARD", &self.forward),
            SMOOTH.replace("SMOOTH", &self.smooth),
            DRAW.replace("DRAW", &self.draw),
        ]
    }
}
