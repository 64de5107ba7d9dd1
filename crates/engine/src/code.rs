//! A program made ready to evaluate: where its variables live and what its calls reach.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};
use stan_autodiff::Fault;
use stan_diagnostics::Sources;
use stan_distributions::{ScalarVariate, scalar_variate};
use stan_program::{Callee, Expr, ExprKind, FunctionId, Program, Stmt, StmtKind, Type, VariableId};
use stan_value::Builtin;

use crate::usage::{assigned_in, callee_name, declared_in};

#[derive(Clone)]
pub struct Settings {
    /// For random numbers in transformed data.
    pub seed: u64,
    /// Receives each line that the program prints.
    pub print: Arc<dyn Fn(&str) + Send + Sync>,
    /// Asked often, and stops any evaluation once it is true.
    pub is_cancelled: Arc<dyn Fn() -> bool + Send + Sync>,
    /// The most steps that all evaluations of the model may take together. A step is a pass of a
    /// loop, a call, or eight elements of a container.
    pub budget: Option<usize>,
    /// How many operations a loop may trace before they are folded into tables, if not the usual.
    pub longest_piece: Option<usize>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            seed: 1,
            print: Arc::new(|_| {}),
            is_cancelled: Arc::new(|| false),
            budget: None,
            longest_piece: None,
        }
    }
}

pub(crate) struct Resolved {
    pub function: &'static Builtin,
    pub is_unnormalized: bool,
    pub is_random: bool,
    /// Whether it draws in a way that a trace can follow.
    pub shapes_noise: bool,
    pub adds_jacobian: bool,
    /// Whether it sums one term of a distribution for each element of its arguments.
    pub is_univariate: bool,
    pub takes_function: bool,
    pub reads_sizes_only: bool,
    /// Whether it does to integers in its first argument just what it does to reals.
    pub treats_ints_as_reals: bool,
    pub variate: Option<ScalarVariate>,
}

pub(crate) struct Code {
    pub program: Arc<Program>,
    pub sources: Sources,
    pub settings: Settings,
    /// Each variable's position in its frame. A function's arguments come first.
    slots: Vec<u32>,
    frame_sizes: Vec<usize>,
    builtins: FxHashMap<Arc<str>, Resolved>,
    /// The variables of the loops whose end or container may change from pass to pass.
    moving_loops: FxHashSet<VariableId>,
    steps: AtomicUsize,
}

impl Code {
    pub fn new(program: Arc<Program>, sources: Sources, settings: Settings) -> Code {
        let mut slots: Vec<u32> = (0..program.variables.len() as u32).collect();
        let frame_sizes = program.functions.iter().map(|function| {
            let mut variables = function.arguments.clone();
            variables.extend(function.body.iter().flat_map(declared_in));
            variables
                .iter()
                .zip(0..)
                .for_each(|(variable, slot)| slots[variable.0 as usize] = slot);
            variables.len()
        });
        let frame_sizes = frame_sizes.collect();
        let builtins = resolve_calls(&program);
        let mut moving_loops = FxHashSet::default();
        program.walk(&mut |stmt| moving_loops.extend(moving_loop(&program, stmt)));
        Code {
            program,
            sources,
            settings,
            slots,
            frame_sizes,
            builtins,
            moving_loops,
            steps: AtomicUsize::new(0),
        }
    }

    #[inline]
    pub fn slot(&self, variable: VariableId) -> usize {
        self.slots[variable.0 as usize] as usize
    }

    pub fn frame_size(&self, function: FunctionId) -> usize {
        self.frame_sizes[function.0 as usize]
    }

    #[inline]
    pub fn builtin(&self, name: &str) -> Result<&Resolved, Fault> {
        self.builtins
            .get(name)
            .ok_or_else(|| Fault::fatal(format!("`{name}` has no implementation")))
    }

    /// Stan evaluates a loop's end or container before every pass. For most loops once will do.
    #[inline]
    pub fn is_moving_loop(&self, variable: VariableId) -> bool {
        self.moving_loops.contains(&variable)
    }

    pub fn must_stop(&self, new_steps: usize) -> bool {
        let is_spent = |budget| {
            self.steps.fetch_add(new_steps, Ordering::Relaxed).saturating_add(new_steps) > budget
        };
        self.settings.budget.is_some_and(is_spent) || (self.settings.is_cancelled)()
    }
}

fn moving_loop(program: &Program, stmt: &Stmt) -> Option<VariableId> {
    let (StmtKind::For { variable, to: limit, body, .. }
    | StmtKind::ForEach { variable, container: limit, body }) = &stmt.kind
    else {
        return None;
    };
    let (assigned, mut moves) = (assigned_in(body), false);
    limit.walk(&mut |part| {
        moves |= callee_name(program, part).ends_with("_rng")
            || matches!(part.kind, ExprKind::Variable(id) if assigned.contains(&id))
    });
    moves.then_some(*variable)
}

fn resolve_calls(program: &Program) -> FxHashMap<Arc<str>, Resolved> {
    let mut builtins = FxHashMap::default();
    let mut add = |name: &str, arguments: &[Expr]| {
        if !builtins.contains_key(name) {
            builtins.extend(resolve(name, arguments).map(|resolved| (Arc::from(name), resolved)));
        }
    };
    add("mdivide_right", &[]);
    program.walk(&mut |stmt| {
        let mut calls: Vec<&Expr> = Vec::new();
        stmt.for_each_expression(&mut |expr| calls.push(expr));
        match &stmt.kind {
            StmtKind::Assign { operator: Some(operator), .. } => add(operator.function(), &[]),
            StmtKind::Tilde(tilde) => {
                calls.extend(tilde.truncation.iter().flat_map(|truncation| {
                    truncation
                        .lower
                        .iter()
                        .chain(&truncation.upper)
                        .map(|(_, tail)| tail)
                        .chain(&truncation.lcdf_at_lower)
                }))
            }
            _ => {}
        }
        for call in calls {
            call.walk(&mut |expr| match &expr.kind {
                ExprKind::Unary(operator, _) => add(operator.function(), &[]),
                ExprKind::Binary(operator, ..) => add(operator.function(), &[]),
                ExprKind::Call(Callee::Builtin(name), arguments) => add(name, arguments),
                _ => {}
            });
        }
    });
    builtins
}

fn resolve(name: &str, arguments: &[Expr]) -> Option<Resolved> {
    let normalized = name.replace("_lupdf", "_lpdf").replace("_lupmf", "_lpmf");
    let is_random = name.ends_with("_rng");
    Some(Resolved {
        function: stan_library::builtin(&normalized)?,
        is_unnormalized: normalized != name,
        is_random,
        shapes_noise: stan_library::shapes_noise(name),
        adds_jacobian: name.ends_with("_jacobian"),
        is_univariate: is_univariate(&normalized),
        takes_function: arguments.iter().any(|argument| matches!(argument.ty, Type::Function(_))),
        reads_sizes_only: matches!(name, "size" | "dims" | "num_elements"),
        treats_ints_as_reals: matches!(
            name,
            "sum"
                | "min"
                | "max"
                | "abs"
                | "to_vector"
                | "to_row_vector"
                | "to_array_1d"
                | "head"
                | "tail"
                | "segment"
                | "reverse"
        ),
        variate: is_random.then(|| scalar_variate(name)).flatten(),
    })
}

fn is_univariate(name: &str) -> bool {
    let distribution = ["_lpdf", "_lpmf", "_lcdf", "_lccdf"]
        .into_iter()
        .find_map(|suffix| name.strip_suffix(suffix));
    distribution
        .is_some_and(|distribution| scalar_variate(&format!("{distribution}_rng")).is_some())
}
