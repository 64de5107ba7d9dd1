//! `stanc --info`: a program's variables and what it calls.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use stan_program::{BlockKind, Callee, Effect, Expr, ExprKind, StmtKind, Type};

use crate::cmdstan::compile::Checked;

pub fn describe(Checked { program, files, .. }: &Checked) -> Value {
    let variables = |block| -> Map<String, Value> {
        let declared = program.declarations(block).map(|it| &program[it.variable]);
        declared.map(|variable| (variable.name.to_string(), of_type(&variable.ty))).collect()
    };
    let (mut functions, mut distributions) = (BTreeSet::new(), BTreeSet::new());
    program.walk(&mut |statement| {
        functions.extend(
            match statement.kind {
                StmtKind::Print(_) => Some("print"),
                StmtKind::Reject(_) => Some("reject"),
                StmtKind::FatalError(_) => Some("fatal_error"),
                _ => None,
            }
            .map(str::to_owned),
        );
        let mut note = |expr: &Expr| {
            let ExprKind::Call(Callee::Builtin(name), _) = &expr.kind else { return };
            let is_distribution =
                name.effect().is_log_probability() || name.effect() == Effect::Cdf;
            if is_distribution { &mut distributions } else { &mut functions }
                .insert(name.to_string());
        };
        statement.for_each_expression(&mut |root| root.walk(&mut note));
    });
    json!({
        "inputs": variables(BlockKind::Data),
        "parameters": variables(BlockKind::Parameters),
        "transformed parameters": variables(BlockKind::TransformedParameters),
        "generated quantities": variables(BlockKind::GeneratedQuantities),
        "functions": functions,
        "distributions": distributions,
        "included_files": Vec::from_iter(files[1..].iter().map(|file| file.path.to_string_lossy())),
    })
}

fn of_type(ty: &Type) -> Value {
    let (arrays, element) = ty.without_arrays();
    let (scalar, own) = match element {
        Type::Int => (json!("int"), 0),
        Type::Vector | Type::RowVector => (json!("real"), 1),
        Type::Matrix => (json!("real"), 2),
        Type::Complex => (json!("complex"), 0),
        Type::ComplexVector | Type::ComplexRowVector => (json!("complex"), 1),
        Type::ComplexMatrix => (json!("complex"), 2),
        Type::Tuple(members) => (members.iter().map(of_type).collect(), 0),
        _ => (json!("real"), 0),
    };
    json!({"type": scalar, "dimensions": arrays + own})
}
