//! Calls that a trace cannot see through, which a plan runs as kernels.

use std::sync::Arc;

use rand::SeedableRng;
use stan_autodiff::{
    Backward, Fault, FaultKind, Forward, Graph, Kernel, Memory, Real, Rng, abandon_trace, input,
    is_skipped, record_call,
};
use stan_distributions::ScalarVariate;
use stan_distributions::variate::noise;
use stan_program::{FunctionId, Type};
use stan_value::{Builtin, Shape, Value};

use super::builtin::apply_builtin;
use super::opaque_statement::OpaqueStatement;
use super::printing::next_position;
use super::{Evaluated, Evaluator, Mode, Printing};
use crate::prepared::PreparedProgram;

pub(super) enum Routine {
    Builtin { function: &'static Builtin, result: Type, drop_constants: bool },
    User { code: Arc<PreparedProgram>, function: FunctionId, drop_constants: bool },
    Statement { code: Arc<PreparedProgram>, body: Box<OpaqueStatement> },
}

pub(super) struct Ran {
    pub value: Value,
    /// What it adds to the log density.
    pub term: Real,
    /// The evaluator's.
    pub steps: usize,
}

impl Routine {
    fn run(&self, arguments: Vec<Value>, rng: &mut Rng, printing: Printing) -> Evaluated<Ran> {
        match self {
            Routine::Builtin { function, result, drop_constants } => {
                let (value, term) =
                    apply_builtin(function, &arguments, result, *drop_constants, rng)?;
                Ok(Ran { value, term, steps: 0 })
            }
            Routine::Statement { code, body } => body.run(code, arguments, rng, printing),
            Routine::User { code, function, drop_constants } => {
                let mut evaluator = Evaluator::new(code, Mode::Plain, Vec::new(), rng);
                evaluator.printing = printing;
                let value = evaluator.run_function(*function, *drop_constants, arguments)?;
                Ok(Ran { value, term: Real::ZERO, steps: evaluator.steps() })
            }
        }
    }
}

struct OpaqueCall {
    routine: Routine,
    /// As they were traced: each recorded number stands for the next input.
    arguments: Vec<Value>,
    /// Which arguments hold any.
    varies: Vec<bool>,
    shape: Shape,
    is_random: bool,
    printing: Printing,
}

#[derive(Default)]
struct Replay {
    tape: Graph,
    results: Vec<Real>,
    adjoints: Vec<f64>,
    steps: usize,
}

impl OpaqueCall {
    fn arguments_at(&self, inputs: &[Real]) -> Vec<Value> {
        let mut inputs = inputs.iter().copied();
        let mut next =
            |x: Real| if x.is_constant() { x } else { inputs.next().unwrap_or(Real::NAN) };
        let substitute = |(argument, &varies): (&Value, &bool)| match varies {
            true => without_traced_ints(argument.map_reals(&mut next)),
            false => argument.clone(),
        };
        self.arguments.iter().zip(&self.varies).map(substitute).collect()
    }
}

/// Integers have no derivative, so only their values enter the tape.
pub(super) fn without_traced_ints(value: Value) -> Value {
    match &value {
        Value::TracedInt(n) => Value::Int(n.current() as i32),
        Value::Array(items) => Value::array(items.iter().cloned().map(without_traced_ints)),
        Value::Tuple(members) => Value::tuple(members.iter().cloned().map(without_traced_ints)),
        _ => value,
    }
}

impl Replay {
    /// Leaves the result's numbers in `results`, followed by what it adds to the log density.
    fn run(
        &mut self,
        call: &OpaqueCall,
        inputs: &[f64],
        taped: bool,
        rng: &mut Rng,
    ) -> Evaluated<Shape> {
        self.tape.clear();
        let Ran { value, term, steps } = self.tape.record(|| {
            let inputs: Vec<Real> =
                inputs.iter().map(|&x| if taped { input(x) } else { x.into() }).collect();
            call.routine.run(call.arguments_at(&inputs), rng, call.printing)
        })?;
        self.steps = steps;
        self.results.clear();
        self.results.extend(value.numbers().iter().chain([&term]));
        let shape = Shape::of(&value);
        match has_shape(&value, &shape) {
            true => Ok(shape),
            false => Err(Fault::new(FaultKind::OffTrace, "the result's elements differ in size")),
        }
    }
}

fn has_shape(value: &Value, shape: &Shape) -> bool {
    match shape {
        Shape::Array(size, element) => {
            value.items().len() == *size
                && value.items().iter().all(|item| has_shape(item, element))
        }
        Shape::Tuple(members) => {
            value.items().iter().zip(members).all(|(member, shape)| has_shape(member, shape))
        }
        Shape::Dense { .. } => Shape::of(value) == *shape,
        _ => true,
    }
}

impl Kernel for OpaqueCall {
    fn forward(&self, call: Forward<'_>) -> Result<(), Fault> {
        let replay = call.memory.kept::<Replay>();
        let taped = call.active.contains(&true);
        let shape = match call.rng {
            Some(rng) => replay.run(self, call.inputs, taped, rng)?,
            None => replay.run(self, call.inputs, taped, &mut Rng::from_seed([0; 32]))?,
        };
        if shape != self.shape {
            return Err(Fault::new(FaultKind::OffTrace, "the result's size has changed"));
        }
        call.outputs
            .iter_mut()
            .zip(&replay.results)
            .for_each(|(output, &result)| *output = replay.tape.value(result));
        Ok(())
    }

    fn backward(&self, call: Backward<'_>) {
        let Replay { tape, results, adjoints, .. } = call.memory.kept();
        tape.pull_back(results.iter().copied().zip(call.output_adjoints.iter().copied()), adjoints);
        call.input_adjoints.copy_from_slice(&adjoints[..call.inputs.len()]);
    }

    fn is_random(&self) -> bool {
        self.is_random
    }
}

impl Evaluator<'_> {
    pub(super) fn trace_opaquely(
        &mut self,
        routine: Routine,
        is_random: bool,
        arguments: &[Value],
    ) -> Evaluated<(Value, Real)> {
        let (Ran { value, term, .. }, _) = self.record_routine(routine, is_random, arguments)?;
        Ok((value, term))
    }

    /// Also gives the length of its tape.
    pub(super) fn record_routine(
        &mut self,
        routine: Routine,
        is_random: bool,
        arguments: &[Value],
    ) -> Evaluated<(Ran, usize)> {
        let mut inputs = Vec::new();
        let append = |argument: &Value| {
            let mut reals = Vec::new();
            argument.append_reals(&mut reals);
            reals.retain(|x| !x.is_constant());
            // The call may decide on any of them.
            inputs.extend(reals.iter().map(|x| x.exact()));
            !reals.is_empty()
        };
        let varies = arguments.iter().map(append).collect();
        // Only `print` makes such a call opaque, and its results must not turn into recorded ones.
        if inputs.is_empty() && !is_random {
            abandon_trace();
        }
        let mut call = OpaqueCall {
            routine,
            arguments: arguments.to_vec(),
            varies,
            shape: Shape::Real,
            is_random,
            printing: Printing::Held(next_position()),
        };
        let mut replay = Replay::default();
        let values: Vec<f64> = inputs.iter().map(|x| x.current()).collect();
        // It may fail here and not at other points, which a trace cannot express.
        call.shape =
            replay.run(&call, &values, !is_random, self.rng).inspect_err(|_| abandon_trace())?;

        let shape = call.shape.clone();

        let results: Vec<f64> =
            replay.results.iter().map(|&result| replay.tape.value(result)).collect();
        let mut outputs =
            record_call(Arc::new(call), &inputs, &results, Memory::default()).into_iter();
        let value = shape.fill(&mut || outputs.next().unwrap_or(Real::NAN));
        self.has_traced_ints = true;
        let term = outputs.next().filter(|_| !is_random).unwrap_or(Real::ZERO);
        Ok((Ran { value, term, steps: replay.steps }, replay.tape.nodes.len()))
    }

    /// Records a vectorised `_rng` call as one small call for each draw.
    pub(super) fn trace_variates(
        &mut self,
        variate: ScalarVariate,
        arguments: &[Value],
        routine: impl Fn() -> Routine,
    ) -> Evaluated {
        let columns: Vec<_> = arguments.iter().map(Value::numbers).collect();
        let mut lengths = arguments
            .iter()
            .zip(&columns)
            .filter(|(argument, _)| !argument.is_scalar())
            .map(|(_, column)| column.len());
        let length = lengths.next();
        if lengths.any(|other| Some(other) != length) {
            return Ok(self.trace_opaquely(routine(), true, arguments)?.0);
        }
        let kernel = Arc::new(variate);
        self.has_traced_ints |= variate.is_integer;
        let mut draw = |row: usize| {
            let parameters = columns.iter().map(|column| column[row.min(column.len() - 1)]);
            let drawn = if let Some(shaping) = variate.shaping() {
                (shaping.formula)(noise(shaping.noise, self.rng), variate.checked(parameters)?)
            } else {
                let inputs: Vec<Real> = parameters.collect();
                let values: Vec<f64> = inputs.iter().map(|x| x.current()).collect();
                let drawn = if is_skipped() { Ok(0.0) } else { variate.draw(&values, self.rng) };
                let drawn = drawn.inspect_err(|_| abandon_trace())?;
                record_call(kernel.clone(), &inputs, &[drawn], Memory::default())[0]
            };
            Ok(if variate.is_integer { Value::TracedInt(drawn) } else { drawn.into() })
        };
        match length {
            Some(length) => {
                Ok(Value::array((0..length).map(draw).collect::<Evaluated<Vec<Value>>>()?))
            }
            None => draw(0),
        }
    }
}
