//! CmdStan's tree of arguments, with its defaults and the values that each takes.

pub struct Node {
    pub name: &'static str,
    pub kind: Kind,
    /// Empty for a group.
    pub default: &'static str,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Group(&'static [Node]),
    /// `name=group`, which that group's arguments may follow.
    Choice(&'static [Node]),
    Word(&'static [&'static str]),
    Flag,
    /// The least and the greatest.
    Whole(i64, i64),
    Positive,
    NotNegative,
    /// Strictly between 0 and 1.
    Rate,
    Text,
}

use Kind::*;

const LARGEST: i64 = i32::MAX as i64;
const COUNT: Kind = Whole(0, LARGEST);
const AT_LEAST_ONE: Kind = Whole(1, LARGEST);
const CHAINS: Kind = Whole(1, 1024);

const fn node(name: &'static str, kind: Kind, default: &'static str) -> Node {
    Node { name, kind, default }
}

const fn group(name: &'static str, nodes: &'static [Node]) -> Node {
    node(name, Group(nodes), "")
}

pub const ROOT: &[Node] = &[
    node("method", Choice(METHODS), "sample"),
    node("id", COUNT, "1"),
    group("data", &[node("file", Text, "")]),
    node("init", Text, "2"),
    group("random", &[node("seed", Whole(-1, u32::MAX as i64), "-1")]),
    group("output", OUTPUT),
    node("num_threads", Whole(-1, LARGEST), "1"),
];

const OUTPUT: &[Node] = &[
    node("file", Text, "output.csv"),
    node("diagnostic_file", Text, ""),
    node("refresh", COUNT, "100"),
    node("sig_figs", Whole(-1, 18), "8"),
    node("profile_file", Text, "profile.csv"),
    node("save_cmdstan_config", Flag, "false"),
];

pub const METHODS: &[Node] = &[
    group("sample", SAMPLE),
    group("optimize", OPTIMIZE),
    group("variational", VARIATIONAL),
    group("diagnose", &[node("test", Choice(&[group("gradient", GRADIENT)]), "gradient")]),
    group("generate_quantities", &[node("fitted_params", Text, ""), NUM_CHAINS]),
    group("pathfinder", PATHFINDER),
    group("log_prob", LOG_PROB),
    group("laplace", LAPLACE),
];

const NUM_CHAINS: Node = node("num_chains", CHAINS, "1");

const SAMPLE: &[Node] = &[
    node("num_samples", COUNT, "1000"),
    node("num_warmup", COUNT, "1000"),
    node("save_warmup", Flag, "false"),
    node("thin", AT_LEAST_ONE, "1"),
    group("adapt", ADAPT),
    node("algorithm", Choice(&[group("hmc", HMC), group("fixed_param", &[])]), "hmc"),
    NUM_CHAINS,
];

const ADAPT: &[Node] = &[
    node("engaged", Flag, "true"),
    node("gamma", Positive, "0.05"),
    node("delta", Rate, "0.8"),
    node("kappa", Positive, "0.75"),
    node("t0", Positive, "10"),
    node("init_buffer", COUNT, "75"),
    node("term_buffer", COUNT, "50"),
    node("window", AT_LEAST_ONE, "25"),
    node("save_metric", Flag, "false"),
];

const HMC: &[Node] = &[
    node("engine", Choice(ENGINES), "nuts"),
    node("metric", Word(&["unit_e", "diag_e", "dense_e"]), "diag_e"),
    node("metric_file", Text, ""),
    node("stepsize", Positive, "1"),
    node("stepsize_jitter", NotNegative, "0"),
];

const ENGINES: &[Node] = &[
    group("static", &[node("int_time", Positive, "6.28319")]),
    group("nuts", &[node("max_depth", Whole(1, 30), "10")]),
];

const OPTIMIZE: &[Node] = &[
    node("algorithm", Choice(OPTIMIZERS), "lbfgs"),
    node("jacobian", Flag, "false"),
    node("iter", AT_LEAST_ONE, "2000"),
    node("save_iterations", Flag, "false"),
];

const OPTIMIZERS: &[Node] =
    &[group("bfgs", LBFGS.split_at(6).0), group("lbfgs", LBFGS), group("newton", &[])];

const LBFGS: &[Node] = PATHFINDER.split_at(7).0;

const PATHFINDER: &[Node] = &[
    node("init_alpha", Positive, "0.001"),
    node("tol_obj", NotNegative, "1e-12"),
    node("tol_rel_obj", NotNegative, "10000"),
    node("tol_grad", NotNegative, "1e-08"),
    node("tol_rel_grad", NotNegative, "1e+07"),
    node("tol_param", NotNegative, "1e-08"),
    node("history_size", AT_LEAST_ONE, "5"),
    node("num_psis_draws", AT_LEAST_ONE, "1000"),
    node("num_paths", CHAINS, "4"),
    node("save_single_paths", Flag, "false"),
    node("psis_resample", Flag, "true"),
    node("calculate_lp", Flag, "true"),
    node("max_lbfgs_iters", AT_LEAST_ONE, "1000"),
    node("num_draws", AT_LEAST_ONE, "1000"),
    node("num_elbo_draws", AT_LEAST_ONE, "25"),
];

const VARIATIONAL: &[Node] = &[
    node("algorithm", Choice(&[group("meanfield", &[]), group("fullrank", &[])]), "meanfield"),
    node("iter", AT_LEAST_ONE, "10000"),
    node("grad_samples", AT_LEAST_ONE, "1"),
    node("elbo_samples", AT_LEAST_ONE, "100"),
    node("eta", Positive, "1"),
    group("adapt", &[node("engaged", Flag, "true"), node("iter", AT_LEAST_ONE, "50")]),
    node("tol_rel_obj", Positive, "0.01"),
    node("eval_elbo", AT_LEAST_ONE, "100"),
    node("output_samples", AT_LEAST_ONE, "1000"),
];

const GRADIENT: &[Node] = &[node("epsilon", Positive, "1e-06"), node("error", Positive, "1e-06")];

const LOG_PROB: &[Node] = &[
    node("unconstrained_params", Text, ""),
    node("constrained_params", Text, ""),
    node("jacobian", Flag, "true"),
];

const LAPLACE: &[Node] = &[
    node("mode", Text, ""),
    node("jacobian", Flag, "true"),
    node("draws", AT_LEAST_ONE, "1000"),
    node("calculate_lp", Flag, "true"),
];

impl Kind {
    pub fn children(self) -> &'static [Node] {
        if let Group(nodes) | Choice(nodes) = self { nodes } else { &[] }
    }

    /// The value as a header spells it, if it is valid.
    pub fn accept(self, text: &str) -> Option<String> {
        let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
        let is_valid = match self {
            Group(_) => false,
            Choice(nodes) => nodes.iter().any(|node| node.name == text),
            Word(words) => words.contains(&text),
            Flag => {
                return match text.to_lowercase().as_str() {
                    "1" | "true" => Some("true".into()),
                    "0" | "false" => Some("false".into()),
                    _ => None,
                };
            }
            // R writes 100000 as 1e+05.
            Whole(least, most) => {
                let whole = number.filter(|number| number.fract() == 0.0)? as i64;
                return (least..=most).contains(&whole).then(|| whole.to_string());
            }
            Positive => number? > 0.0,
            NotNegative => number? >= 0.0,
            Rate => 0.0 < number? && number? < 1.0,
            Text => true,
        };
        is_valid.then(|| text.to_owned())
    }

    pub fn valid_values(self) -> String {
        match self {
            Group(nodes) | Choice(nodes) => {
                Vec::from_iter(nodes.iter().map(|it| it.name)).join(", ")
            }
            Word(words) => words.join(", "),
            Flag => "0, 1, false, true".into(),
            Whole(least, most) => format!("a whole number from {least} to {most}"),
            Positive => "a number above 0".into(),
            NotNegative => "a number of 0 or more".into(),
            Rate => "a number strictly between 0 and 1".into(),
            Text => "any text".into(),
        }
    }
}
