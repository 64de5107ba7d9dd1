//! The table of functions and operators.

pub struct Function {
    /// The first is its own, and the others are other spellings.
    names: &'static str,
    pub meaning: Meaning,
}

pub enum Meaning {
    /// Of so many numbers, and applied to arrays element by element. The Rust gives the values
    /// that sizes and indices need.
    Each(usize, &'static str, Option<fn(&[f64]) -> f64>),
    /// Of all the elements of any number of arrays, by the Stan function of the same name.
    Fold(fn(&[f64]) -> f64),
    /// The letters of its arguments and of its result.
    Fixed(&'static str, char, &'static str),
    /// Its result's type depends on its so many arguments, or on any number of them.
    Shaped(Option<usize>),
}

const fn row(names: &'static str, meaning: Meaning) -> Function {
    Function { names, meaning }
}

const fn each(
    names: &'static str,
    count: usize,
    stan: &'static str,
    value: fn(&[f64]) -> f64,
) -> Function {
    row(names, Meaning::Each(count, stan, Some(value)))
}

const fn special(names: &'static str, stan: &'static str) -> Function {
    row(names, Meaning::Each(1, stan, None))
}

fn mean(x: &[f64]) -> f64 {
    x.iter().sum::<f64>() / x.len() as f64
}

static FUNCTIONS: &[Function] = &[
    each("+", 2, "+", |x| x[0] + x[1]),
    each("-", 2, "-", |x| x[0] - x[1]),
    each("*", 2, "*", |x| if x.contains(&0.0) { 0.0 } else { x[0] * x[1] }),
    each("/", 2, "/", |x| x[0] / x[1]),
    each("^,**,pow", 2, "^", |x| x[0].powf(x[1])),
    each("unary -", 1, "-$0", |x| -x[0]),
    each("<", 2, "<", |x| (x[0] < x[1]).into()),
    each("<=", 2, "<=", |x| (x[0] <= x[1]).into()),
    each(">", 2, ">", |x| (x[0] > x[1]).into()),
    each(">=", 2, ">=", |x| (x[0] >= x[1]).into()),
    each("==,equals", 2, "==", |x| (x[0] == x[1]).into()),
    each("!=", 2, "!=", |x| (x[0] != x[1]).into()),
    each("&&,&", 2, "&&", |x| (x[0] != 0.0 && x[1] != 0.0).into()),
    each("||,|", 2, "||", |x| (x[0] != 0.0 || x[1] != 0.0).into()),
    each("!", 1, "", |x| (x[0] == 0.0).into()),
    each("step", 1, "", |x| (x[0] >= 0.0).into()),
    each("ifelse", 3, "", |x| if x[0] != 0.0 { x[1] } else { x[2] }),
    each("%%", 2, "modulo($0, $1)", |x| x[0] - x[1] * (x[0] / x[1]).floor()),
    each("%/%", 2, "floor(1.0 * $0 / $1)", |x| (x[0] / x[1]).floor()),
    each("abs", 1, "abs($0)", |x| x[0].abs()),
    each("arccos,acos", 1, "acos($0)", |x| x[0].acos()),
    each("arccosh,acosh", 1, "acosh($0)", |x| x[0].acosh()),
    each("arcsin,asin", 1, "asin($0)", |x| x[0].asin()),
    each("arcsinh,asinh", 1, "asinh($0)", |x| x[0].asinh()),
    each("arctan,atan", 1, "atan($0)", |x| x[0].atan()),
    each("arctanh,atanh", 1, "atanh($0)", |x| x[0].atanh()),
    each("cos", 1, "cos($0)", |x| x[0].cos()),
    each("cosh", 1, "cosh($0)", |x| x[0].cosh()),
    each("sin", 1, "sin($0)", |x| x[0].sin()),
    each("sinh", 1, "sinh($0)", |x| x[0].sinh()),
    each("tan", 1, "tan($0)", |x| x[0].tan()),
    each("tanh", 1, "tanh($0)", |x| x[0].tanh()),
    each("exp", 1, "exp($0)", |x| x[0].exp()),
    each("log", 1, "log($0)", |x| x[0].ln()),
    each("sqrt", 1, "sqrt($0)", |x| x[0].sqrt()),
    each("round", 1, "floor($0 + 0.5)", |x| (x[0] + 0.5).floor()),
    each("trunc", 1, "trunc($0)", |x| x[0].trunc()),
    each("logit", 1, "logit($0)", |x| (x[0] / (1.0 - x[0])).ln()),
    each("ilogit,expit", 1, "inv_logit($0)", |x| 1.0 / (1.0 + (-x[0]).exp())),
    each("cloglog", 1, "log(-log1m($0))", |x| (-(-x[0]).ln_1p()).ln()),
    special("icloglog", "inv_cloglog($0)"),
    special("phi,iprobit", "Phi($0)"),
    special("probit", "inv_Phi($0)"),
    special("loggam,lgamma", "lgamma($0)"),
    special("logfact,lfactorial", "lgamma($0 + 1)"),
    row("dround", Meaning::Each(2, "rounded($0, $1)", None)),
    row("sum", Meaning::Fold(|x| x.iter().sum())),
    row("prod", Meaning::Fold(|x| x.iter().product())),
    row("max", Meaning::Fold(|x| x.iter().copied().fold(f64::NEG_INFINITY, f64::max))),
    row("min", Meaning::Fold(|x| x.iter().copied().fold(f64::INFINITY, f64::min))),
    row("mean", Meaning::Fold(mean)),
    row(
        "sd",
        Meaning::Fold(|x| {
            let centre = mean(x);
            (x.iter().map(|x| (x - centre).powi(2)).sum::<f64>() / (x.len() as f64 - 1.0)).sqrt()
        }),
    ),
    row("inprod", Meaning::Fixed("vv", 'r', "dot_product($0, $1)")),
    row("interp.lin", Meaning::Fixed("rvv", 'r', "interpolated($0, $1, $2)")),
    row("inverse", Meaning::Fixed("m", 'm', "inverse_spd($0)")),
    row("logdet", Meaning::Fixed("m", 'r', "log_determinant($0)")),
    row("sort", Meaning::Fixed("v", 'v', "sort_asc($0)")),
    row("order", Meaning::Fixed("v", 'a', "sort_indices_asc($0)")),
    row("rank", Meaning::Fixed("v", 'a', "sort_indices_asc(sort_indices_asc($0))")),
    row("ranked", Meaning::Fixed("vi", 'r', "sort_asc($0)[$1]")),
    row("rep", Meaning::Fixed("va", 'v', "repetition($0, $1)")),
    row("dinterval", Meaning::Fixed("rv", 'i', "interval_of($0, $1)")),
    row("start of interval", Meaning::Fixed("iv", 'r', "cut_point($0, $1)")),
    row(":", Meaning::Fixed("ii", 'a', "integers_from($0, $1)")),
    row("%*%", Meaning::Shaped(Some(2))),
    row("t", Meaning::Shaped(Some(1))),
    row("length", Meaning::Shaped(Some(1))),
    row("dim", Meaning::Shaped(Some(1))),
    row("c", Meaning::Shaped(None)),
    row("dsum", Meaning::Shaped(None)),
];

impl Function {
    pub fn name(&self) -> &'static str {
        self.names.split_once(',').map_or(self.names, |(own, _)| own)
    }

    /// Nothing where it takes any number.
    pub fn arity(&self) -> Option<usize> {
        match self.meaning {
            Meaning::Each(count, ..) => Some(count),
            Meaning::Fold(_) => matches!(self.name(), "mean" | "sd").then_some(1),
            Meaning::Fixed(letters, ..) => Some(letters.len()),
            Meaning::Shaped(count) => count,
        }
    }

    /// Whether it gives 0 or 1.
    pub fn is_test(&self) -> bool {
        matches!(self.name(), "<" | "<=" | ">" | ">=" | "==" | "!=" | "&&" | "||" | "!" | "step")
    }

    /// Whether it gives integers for integers.
    pub fn keeps_integers(&self) -> bool {
        let is_arithmetic = matches!(self.name(), "+" | "-" | "*" | "unary -" | "abs" | "dsum");
        is_arithmetic || matches!(self.name(), "sum" | "max" | "min" | "ifelse")
    }
}

pub fn function(name: &str) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|function| function.names.split(',').any(|own| own == name))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(Function::name).filter(|name| !name.contains(' '))
}

pub fn inverse_link(link: &str) -> Option<&'static str> {
    let links = [("log", "exp"), ("logit", "ilogit"), ("probit", "phi"), ("cloglog", "icloglog")];
    links.into_iter().find(|(name, _)| *name == link).map(|(_, inverse)| inverse)
}
