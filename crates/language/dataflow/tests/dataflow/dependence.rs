//! What depends on what.

use stan_dataflow::{Dependents, Flow, Frame};
use stan_program::BlockKind;

use crate::{names, program, variable};

#[test]
fn each_call_depends_on_its_own_arguments_and_only_on_those_that_matter() {
    let program = program(
        "real outer(real x, real ignored) { return inner(x); } real inner(real x) { return 2 * x; }",
        "real p = outer(a, s); real q = outer(b, s); real r = outer(guess, s); target += p;",
    );
    let flow = Flow::of(&program);
    let inputs = |name| names(&program, flow.inputs(variable(&program, name)));
    assert_eq!([inputs("p"), inputs("q"), inputs("r")], ["a", "b", "guess"]);
    assert!(!flow[variable(&program, "r")].varies);
    assert_eq!(names(&program, flow.variables().filter(|&each| flow[each].reaches_target)), "a p");
}

#[test]
fn conditions_and_jumps_are_inputs() {
    let program = program(
        "real sign(real x) { if (x > 0) return 1; return -1; }",
        "real p = 0; if (a > 0) { if (N > 1) p = 1; }
         real q = 0; for (n in 1:3) { q += 1; if (b > n) break; }
         real r = sign(s);",
    );
    let flow = Flow::of(&program);
    let parameters = |name| {
        let inputs = flow.inputs(variable(&program, name));
        names(&program, inputs.into_iter().filter(|&each| flow.is_parameter(each)))
    };
    assert_eq!([parameters("p"), parameters("q"), parameters("r")], ["a", "b", "s"]);
}

#[test]
fn recursion_keeps_every_argument() {
    let program = program(
        "real swap(real x, real z, int n) { return n == 0 ? x : swap(z, x, n - 1); }",
        "real p = swap(a, b, 1);",
    );
    let flow = Flow::of(&program);
    let value = flow.definition(variable(&program, "p")).unwrap();
    assert_eq!(names(&program, flow.behind(value, Frame::BLOCKS).unwrap()), "a b");
}

#[test]
fn dependents_follow_values_branches_and_jumps_in_any_order() {
    let program = program(
        "",
        "real p; real q; real r; real free = b; real t;
         for (n in 1:N) { q = p; p = a; }
         if (q > 0) r = 1;
         for (k in 1:N) { t = 1; if (r > 0) break; }",
    );
    let model = program.body(BlockKind::Model);
    let dependents = Dependents::of(model, &[variable(&program, "a")].into());
    assert_eq!(names(&program, dependents.variables.iter().copied()), "a k p q r t");
    let steered: Vec<bool> = model[5..].iter().map(|stmt| dependents.steers(stmt)).collect();
    assert_eq!(steered, [false, true, true]);
}
