//! A program made ready to evaluate: where its variables live and what its calls reach.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use stan_autodiff::Fault;
use stan_dataflow::statements::{assigned_in, declared_under};
use stan_diagnostics::{Sources, Span};
use stan_program::{BlockKind, Effect, ExprKind, FunctionId, Program, Stmt, StmtKind, VariableId};

use crate::resolved::{Resolved, resolve_calls};
use crate::statistics::{Scalings, scaling_calls};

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
    /// The most bytes that one evaluation may hold in its variables and its tape.
    pub memory_limit: usize,
    pub terms: Terms,
    /// Those of an earlier fit, to use in place of the ones that these data would give.
    pub scalings: Scalings,
}

/// Which terms the log density holds. The default is what a sampler needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terms {
    /// The log Jacobian of the constraints, with what the program adds to `jacobian`.
    pub jacobian: bool,
    /// The constants that `~`, `_lupdf` and `_lupmf` may leave out.
    pub constants: bool,
}

impl Default for Terms {
    fn default() -> Terms {
        Terms { jacobian: true, constants: false }
    }
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            seed: 1,
            print: Arc::new(|_| {}),
            is_cancelled: Arc::new(|| false),
            budget: None,
            longest_piece: None,
            memory_limit: 4_000_000_000,
            terms: Terms::default(),
            scalings: Scalings::new(),
        }
    }
}

pub(crate) struct PreparedProgram {
    pub program: Arc<Program>,
    pub sources: Sources,
    pub settings: Settings,
    /// Each variable's position in its frame. A function's arguments come first.
    slots: Vec<u32>,
    frame_sizes: Vec<usize>,
    builtins: FxHashMap<Arc<str>, Resolved>,
    /// The variables of the loops whose end or container may change from pass to pass.
    moving_loops: FxHashSet<VariableId>,
    scaling_calls: OnceLock<FxHashMap<Span, String>>,
    /// Whether anything but `transformed data` may print.
    pub prints: bool,
    steps: AtomicUsize,
}

impl PreparedProgram {
    pub fn new(program: Arc<Program>, sources: Sources, settings: Settings) -> PreparedProgram {
        let mut slots: Vec<u32> = (0..program.variables.len() as u32).collect();
        let frame_sizes = program.functions.iter().map(|function| {
            let mut variables = function.arguments.clone();
            variables.extend(declared_under(function.body.as_slice()));
            variables
                .iter()
                .zip(0..)
                .for_each(|(variable, slot)| slots[variable.0 as usize] = slot);
            variables.len()
        });
        let frame_sizes = frame_sizes.collect();
        let builtins = resolve_calls(&program);
        let mut moving_loops = FxHashSet::default();
        program.walk(&mut |stmt| moving_loops.extend(moving_loop(stmt)));
        let is_print = |stmt: &Stmt| usize::from(matches!(stmt.kind, StmtKind::Print(_)));
        let (mut in_all, mut in_data) = (0, 0);
        program.walk(&mut |stmt| in_all += is_print(stmt));
        for outer in program.body(BlockKind::TransformedData) {
            outer.walk(&mut |stmt| in_data += is_print(stmt));
        }
        PreparedProgram {
            prints: in_all > in_data,
            program,
            sources,
            settings,
            slots,
            frame_sizes,
            builtins,
            moving_loops,
            scaling_calls: OnceLock::new(),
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

    /// Stan reads a loop's end, or the variable that it walks, before every pass. For most loops once will do.
    #[inline]
    pub fn is_moving_loop(&self, variable: VariableId) -> bool {
        self.moving_loops.contains(&variable)
    }

    pub fn scaling_calls(&self) -> &FxHashMap<Span, String> {
        self.scaling_calls.get_or_init(|| scaling_calls(self))
    }

    pub fn must_stop(&self, new_steps: usize) -> bool {
        let is_spent = |budget| {
            self.steps.fetch_add(new_steps, Ordering::Relaxed).saturating_add(new_steps) > budget
        };
        self.settings.budget.is_some_and(is_spent) || (self.settings.is_cancelled)()
    }
}

fn moving_loop(stmt: &Stmt) -> Option<VariableId> {
    let (variable, limit, body) = match &stmt.kind {
        StmtKind::For { variable, to, body, .. } => (variable, to, body),
        // Stan copies any other container before the first pass.
        StmtKind::ForEach { variable, container, body }
            if matches!(container.kind, ExprKind::Variable(_)) =>
        {
            (variable, container, body)
        }
        _ => return None,
    };
    let (assigned, mut moves) = (assigned_in(body), false);
    limit.walk(&mut |part| {
        moves |= match part.kind {
            ExprKind::Variable(id) => assigned.contains(&id),
            ExprKind::Target => true,
            _ => matches!(part.effect(), Effect::Random | Effect::Target | Effect::Jacobian),
        }
    });
    moves.then_some(*variable)
}
