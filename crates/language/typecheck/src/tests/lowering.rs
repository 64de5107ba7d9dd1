//! The typed program and the names in it.

use stan_program::{BlockKind, Callee, Expr, ExprKind, STACK_BYTES, StmtKind, Type};

use super::check;
use crate::{Role, Target};

fn callee(call: &Expr) -> String {
    match &call.kind {
        ExprKind::Call(Callee::Builtin(name), _) => name.to_string(),
        other => format!("{other:?}"),
    }
}

#[test]
fn promotions_are_explicit() {
    let checked = check("model { complex z = 1 / 2 + 0.5; }");
    let declaration = checked.program.declarations(BlockKind::Model).next().unwrap();
    let mut types = Vec::new();
    declaration.initial.as_ref().unwrap().walk(&mut |part| types.push(part.ty.to_string()));
    assert_eq!(types, ["complex", "real", "real", "int", "int", "int", "real"]);
}

#[test]
fn truncation_names_its_cumulative_functions() {
    let checked = check("parameters { real y; } model { y ~ normal(0, 1) T[-1, 2]; }");
    let StmtKind::Tilde(tilde) = &checked.program.body(BlockKind::Model)[0].kind else { panic!() };
    let truncation = tilde.truncation.clone().unwrap();
    let calls = [
        tilde.density.clone(),
        truncation.lower.unwrap().1,
        truncation.upper.unwrap().1,
        truncation.lcdf_at_lower.unwrap(),
    ];
    assert_eq!(
        calls.map(|call| callee(&call)),
        ["normal_lupdf", "normal_lccdf", "normal_lcdf", "normal_lcdf"]
    );
}

#[test]
fn an_integer_parameter_leaves_the_program_typed() {
    let checked = check("parameters { int z; real p; } model { z ~ bernoulli(z * p); }");
    let mut types = Vec::new();
    checked.program.walk(&mut |stmt| {
        stmt.for_each_expression(&mut |value| value.walk(&mut |part| types.push(part.ty.clone())))
    });
    assert!(checked.has_errors() && !types.is_empty() && !types.contains(&Type::Error));
}

#[test]
fn names_lead_to_the_chosen_overload() {
    let text =
        "functions { real f(real x); real f(int k) { return k; } real f(real x) { return x; } }
                model { real a = f(0.5); a ~ normal(f(1), 1); }";
    let checked = check(text);
    let at = |needle: &str| {
        let offset = text.find(needle).unwrap() as u32;
        *checked.occurrence_at(checked.root, offset.into()).unwrap()
    };
    assert_eq!(
        (at("f(real x);").role, at("f(real x) {").role),
        (Role::Declaration, Role::Definition)
    );
    assert_eq!(at("f(real x);").target, at("f(0.5").target);
    assert_eq!(at("f(int").target, at("f(1)").target);
    assert_ne!(at("f(0.5").target, at("f(1)").target);
    assert_eq!(at("a = ").target, at("a ~").target);
    assert_eq!(
        at("normal").target,
        Target::Builtin(stan_signatures::function("normal_lpdf").unwrap())
    );
}

#[test]
fn long_sums_and_deep_nesting_work_up_to_the_limits() {
    let run = || {
        let sum = format!("model {{ real a = 1{}; }}", " + a * 2".repeat(20_000));
        let nested = format!("model {{ real a = {}1{}; }}", "exp(".repeat(990), ")".repeat(990));
        assert_eq!([super::codes(&sum), super::codes(&nested)], [[""; 0]; 2]);
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).unwrap().join().unwrap();
}
