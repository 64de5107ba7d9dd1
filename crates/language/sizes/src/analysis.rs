//! The state of the walk over a program.

use stan_diagnostics::{Sources, Span};
use stan_program::{BlockKind, FunctionId, Program, Type, VariableId};

use crate::Sizes;
use crate::checks::Side;
use crate::findings::Findings;
use crate::records::Records;
use crate::symbols::{Name, Symbols};
use crate::value::{Store, Value, has_shape};

/// Calls are followed into functions for this many expressions, and for a few more with each
/// expression of the program itself, which keeps the walk linear.
const FIRST_ALLOWANCE: i64 = 20_000;
const ALLOWANCE_EARNED: i64 = 2;

/// How the walk came to where it is.
#[derive(Clone, Copy, Default)]
pub struct Path {
    /// Some runs never come here, so nothing here is a certain failure.
    pub is_conditional: bool,
    /// A switch in the data chooses this part of the model.
    pub is_optional: bool,
    pub is_unreachable: bool,
    /// How many enclosing conditions (*guards*) may restrict a loop variable in a way that its
    /// bounds do not express.
    pub vague_guards: u32,
}

/// A user function that is being walked.
pub struct Frame {
    pub function: FunctionId,
    /// The call that the walk followed. `None` where the function is checked for any arguments.
    pub call: Option<Span>,
    pub result: Option<Value>,
    pub returns: u32,
}

pub struct Analysis<'a> {
    pub program: &'a Program,
    pub sources: &'a Sources,
    pub symbols: Symbols,
    pub store: Store,
    /// What is known of each variable, by its number.
    pub values: Vec<Value>,
    /// The earlier values of assigned variables, so that a branch can be undone.
    pub overwritten: Vec<(VariableId, Value)>,
    pub path: Path,
    /// How many `return`, `break` and `continue` statements may have been taken.
    pub exits: u32,
    pub frames: Vec<Frame>,
    pub allowance: i64,
    pub findings: Findings,
    /// A buffer that each built-in call reuses, to avoid allocating.
    pub spare_sides: Vec<Option<Side>>,
    records: Records,
}

impl<'a> Analysis<'a> {
    pub fn new(program: &'a Program, sources: &'a Sources) -> Self {
        Analysis {
            program,
            sources,
            symbols: Symbols::default(),
            store: Store::default(),
            values: vec![Value::default(); program.variables.len()],
            overwritten: Vec::new(),
            path: Path::default(),
            exits: 0,
            frames: Vec::new(),
            allowance: FIRST_ALLOWANCE,
            findings: Findings::default(),
            spare_sides: Vec::new(),
            records: Records::new(program.variables.len()),
        }
    }

    pub fn run(mut self) -> Sizes {
        for block in &self.program.blocks {
            self.path = Path::default();
            self.sequence(&block.body);
            if block.kind == BlockKind::TransformedData {
                self.link_transformed_data();
            }
        }
        for function in 0..self.program.functions.len() {
            self.function_alone(FunctionId(function as u32));
        }
        Sizes {
            sources: self.sources.clone(),
            symbols: self.symbols,
            store: self.store,
            records: self.records,
            findings: self.findings.finish(),
        }
    }

    /// Lets the final values of transformed data, once known, stand for their symbols.
    fn link_transformed_data(&mut self) {
        for declaration in self.program.declarations(BlockKind::TransformedData) {
            let variable = declaration.variable;
            let value =
                self.value_of(variable).integer.filter(|_| self.program[variable].ty == Type::Int);
            if let Some(symbol) = value.and_then(|size| self.symbols.as_symbol(size)) {
                self.symbols[symbol].variable.get_or_insert(variable);
            }
        }
    }

    /// The call, as the user's current statement has it, into which the walk has gone.
    pub fn outermost_call(&self) -> Option<Span> {
        self.frames.iter().find_map(|frame| frame.call)
    }

    /// The span, unless it is inside a called function, whose names mean nothing to the caller.
    pub fn visible(&self, span: Span) -> Option<Span> {
        self.frames.last().is_none_or(|frame| frame.call.is_none()).then_some(span)
    }

    pub fn name(&self, span: Span) -> Option<Name> {
        self.visible(span).map(Name::Written)
    }

    pub fn value_of(&self, variable: VariableId) -> Value {
        self.values[variable.0 as usize]
    }

    /// Gives a variable its first value.
    pub fn bind(&mut self, variable: VariableId, value: Value) {
        self.values[variable.0 as usize] = value;
        let declared = &self.program[variable];
        if has_shape(&declared.ty) && self.visible(declared.span).is_some() {
            self.records.note_variable(variable, &declared.ty, value);
        }
    }

    pub fn overwrite(&mut self, variable: VariableId, value: Value) {
        let old = std::mem::replace(&mut self.values[variable.0 as usize], value);
        self.overwritten.push((variable, old));
    }

    /// Notes that an expression was walked, and its shape.
    pub fn record(&mut self, span: Span, ty: &Type, value: Value) {
        if self.visible(span).is_none() {
            self.allowance -= 1;
            return;
        }
        self.allowance += ALLOWANCE_EARNED;
        if has_shape(ty) {
            self.records.note_expression(span, ty, value);
        }
    }
}
