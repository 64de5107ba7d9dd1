//! The independent answer: a program's density for every assignment of its integers, as data.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use stan_data::DataFile;
use stan_diagnostics::{FileId, Source, Sources};
use stan_engine::{Model, Settings};
use stan_program::{Callee, Effect, ExprKind, Program, Stmt, StmtKind};
use stan_typecheck::{Database, Options};

use super::{DATA, with_data};

/// A program in which the integer parameters are data, and `~` drops no constant.
pub struct Conditional {
    program: Arc<Program>,
    sources: Sources,
}

impl Conditional {
    pub fn new(program: &str) -> Self {
        let program = program.split("generated quantities").next().unwrap();
        let (integers, others): (Vec<&str>, Vec<&str>) =
            program.split_inclusive('\n').partition(|line| line.contains(" int<"));
        let text = with_data(&others.concat(), &integers.concat());
        let database = Database::from_sources([(PathBuf::from("model.stan"), text.into())]);
        let checked = database.check(Path::new("model.stan"), &Options::default()).unwrap();
        assert!(!checked.has_errors(), "{:?}", checked.diagnostics);
        let mut program = (*checked.program).clone();
        program.blocks.iter_mut().flat_map(|block| &mut block.body).for_each(keep_constants);
        Conditional { program: Arc::new(program), sources: checked.sources.clone() }
    }

    /// The sizes of each integer, in the shared data.
    pub fn shape(&self, name: &str) -> Vec<usize> {
        let data: Value = serde_json::from_str(DATA).unwrap();
        let mut declarations = self.program.declarations(stan_program::BlockKind::Data);
        let declaration = declarations
            .find(|declaration| *self.program[declaration.variable].name == *name)
            .unwrap();
        declaration
            .ty
            .sizes()
            .iter()
            .map(|size| self.sources.text(size.span))
            .map(|size| size.parse().unwrap_or_else(|_| data[size].as_u64().unwrap() as usize))
            .collect()
    }

    /// `None` where the values break a bound.
    pub fn model(&self, integers: &[(&str, Value)]) -> Option<Model> {
        let mut data: Value = serde_json::from_str(DATA).unwrap();
        integers.iter().for_each(|(name, value)| data[*name] = value.clone());
        let source = Source { path: "data.json".into(), text: data.to_string().into() };
        let data = DataFile::parse(FileId(99), &source).ok().unwrap();
        Model::new(
            self.program.clone(),
            self.sources.clone(),
            &data,
            Settings::default(),
            &mut Vec::new(),
        )
    }
}

/// Zero where the program fails.
pub fn density(model: &Model, point: &[f64]) -> f64 {
    model.worker().exact_log_density(point, &mut vec![0.0; point.len()]).map_or(0.0, f64::exp)
}

pub fn nested(values: &[i64], shape: &[usize]) -> Value {
    match shape {
        [] => json!(values[0]),
        [length, inner @ ..] => {
            values.chunks(values.len() / length).map(|part| nested(part, inner)).collect()
        }
    }
}

fn keep_constants(stmt: &mut Stmt) {
    let term = match &mut stmt.kind {
        StmtKind::Tilde(tilde) => &mut tilde.density,
        StmtKind::TargetIncrement(term) => term,
        StmtKind::If { then, otherwise, .. } => {
            return std::iter::once(then).chain(otherwise).for_each(|arm| keep_constants(arm));
        }
        StmtKind::For { body, .. } | StmtKind::While { body, .. } => return keep_constants(body),
        StmtKind::Block(body) => return body.iter_mut().for_each(keep_constants),
        _ => return,
    };
    match &mut term.kind {
        ExprKind::Call(Callee::Builtin(name), _) => *name = name.replace("_lup", "_lp").into(),
        ExprKind::Call(Callee::User { effect: effect @ Effect::Unnormalized, .. }, _) => {
            *effect = Effect::Density
        }
        _ => {}
    }
}
