//! The program being rewritten, with the variables that a rewrite adds.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use stan_dataflow::{Assignment, Flow};
use stan_diagnostics::{Sources, Span};
use stan_program::{
    Block, BlockKind, Expr, ExprKind, Origin, Program, SizedType, Type, Variable, VariableId,
};

use crate::translation::{copy_of, written_for};
use crate::tree::{Variables, expression, variables_in};

pub struct Draft<'a> {
    pub program: &'a Program,
    pub sources: &'a Sources,
    /// The integer parameters, while they are being summed out.
    pub states: Variables,
    /// Whether the text is for a [`Translation`](crate::translation::Translation), and so has marks.
    pub is_translation: bool,
    /// The user's names for those that the rewrite makes up.
    pub own_names: HashMap<String, String>,
    /// Expressions are also compared by their text, which must then have no marks.
    marks_expressions: Cell<bool>,
    pub flow: Flow<'a>,
    added: Vec<Variable>,
    taken: HashSet<String>,
}

impl<'a> Draft<'a> {
    pub fn new(program: &'a Program, sources: &'a Sources) -> Self {
        let variables = program.variables.iter().map(|variable| &variable.name);
        let functions = program.functions.iter().map(|function| &function.name);
        let taken = variables.chain(functions).map(|name| name.to_string()).collect();
        Draft {
            program,
            sources,
            states: Variables::new(),
            is_translation: false,
            own_names: HashMap::new(),
            marks_expressions: Cell::new(false),
            flow: Flow::of(program),
            added: Vec::new(),
            taken,
        }
    }

    /// New text that stands for the user's at `origin`. What the rewrite built has no span.
    pub fn written_for(&self, origin: Span, text: String) -> String {
        if self.is_translation && origin != Span::default() {
            written_for(origin, &text)
        } else {
            text
        }
    }

    pub fn copy_of(&self, origin: Span) -> String {
        if self.is_translation { copy_of(origin) } else { self.sources.text(origin).to_owned() }
    }

    /// While `print` runs, the text of each expression says where it came from.
    pub fn with_origins(&self, print: impl FnOnce() -> String) -> String {
        let before = self.marks_expressions.replace(true);
        let text = print();
        self.marks_expressions.set(before);
        text
    }

    pub fn expression_for(&self, origin: Span, text: String) -> String {
        if self.marks_expressions.get() { self.written_for(origin, text) } else { text }
    }

    pub fn variable(&self, id: VariableId) -> &Variable {
        match (id.0 as usize).checked_sub(self.program.variables.len()) {
            Some(position) => &self.added[position],
            None => &self.program[id],
        }
    }

    pub fn name(&self, id: VariableId) -> &str {
        &self.variable(id).name
    }

    pub fn read(&self, id: VariableId) -> Expr {
        expression(ExprKind::Variable(id), self.variable(id).ty.clone())
    }

    pub fn block(&self, kind: BlockKind) -> Option<&'a Block> {
        self.program.blocks.iter().find(|block| block.kind == kind)
    }

    pub fn declared_type(&self, id: VariableId) -> Option<&'a SizedType> {
        self.is_own(id).then(|| self.flow[id].declaration).flatten().map(|declared| &declared.ty)
    }

    /// Those in the user's program, with the variable's initial value.
    pub fn assignments(&self, id: VariableId) -> &[Assignment<'a>] {
        if self.is_own(id) { &self.flow[id].assignments } else { &[] }
    }

    /// Whether the user declared it.
    pub fn is_own(&self, id: VariableId) -> bool {
        (id.0 as usize) < self.program.variables.len()
    }

    pub fn is_from(&self, id: VariableId, kind: BlockKind) -> bool {
        self.variable(id).origin == Origin::Block(kind)
    }

    /// Whether it reads only data and loop counters, and so has one value wherever it can stand.
    pub fn is_fixed(&self, expr: &Expr) -> bool {
        use BlockKind::{Data, TransformedData};
        variables_in(expr).into_iter().all(|id| {
            let Variable { origin, ty, .. } = self.variable(id);
            matches!(
                (origin, ty),
                (Origin::Block(Data | TransformedData), _) | (Origin::Loop, Type::Int)
            )
        })
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// Takes `wanted`, or the nearest name to it that is free.
    pub fn fresh_name(&mut self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
        let name = names.find(|name| !self.is_taken(name)).expect("the names have no end");
        self.taken.insert(name.clone());
        name
    }

    pub fn add(&mut self, name: &str, ty: Type, origin: Origin) -> VariableId {
        self.added.push(Variable { name: name.into(), ty, origin, span: Span::default() });
        VariableId((self.program.variables.len() + self.added.len() - 1) as u32)
    }

    /// A fresh name for something that messages call by the name of `owner`.
    pub fn fresh_name_for(&mut self, owner: VariableId, wanted: &str) -> String {
        let name = self.fresh_name(wanted);
        self.own_names.insert(name.clone(), self.name(owner).to_owned());
        name
    }

    /// A local variable that messages take for `owner`.
    pub fn add_for(&mut self, owner: VariableId, wanted: &str, ty: Type) -> VariableId {
        let (name, span) = (self.fresh_name_for(owner, wanted).into(), self.variable(owner).span);
        self.added.push(Variable { name, ty, origin: Origin::Local, span });
        VariableId((self.program.variables.len() + self.added.len() - 1) as u32)
    }

    /// A loop counter for use around or among `nearby`. Separate loops share their counters' names.
    pub fn add_counter(&mut self, nearby: &Variables) -> VariableId {
        let name = counter_names()
            .find(|name| !self.is_taken(name) && nearby.iter().all(|&id| self.name(id) != name))
            .expect("the names have no end");
        self.add(&name, Type::Int, Origin::Loop)
    }

    /// A loop counter whose name is used nowhere else, for a loop that any expression may be put in.
    pub fn add_own_counter(&mut self) -> VariableId {
        let name = self.fresh_name("part");
        self.add(&name, Type::Int, Origin::Loop)
    }

    /// Names for the counters of loops that stand inside none of the user's.
    pub fn outer_counters(&self) -> impl Iterator<Item = String> {
        counter_names().filter(|name| {
            let hides =
                |variable: &Variable| *variable.name == **name && variable.origin != Origin::Loop;
            !self.program.variables.iter().any(hides)
                && self.program.functions.iter().all(|function| *function.name != **name)
        })
    }
}

fn counter_names() -> impl Iterator<Item = String> {
    let letters = ["i", "j", "k", "n", "m"].into_iter().map(String::from);
    letters.chain((1..).map(|number| format!("i{number}")))
}
