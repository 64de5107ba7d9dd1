//! Tests of the whole table.

use std::collections::BTreeSet;

use stan_program::Type::{self, *};
use stan_program::{BinaryOp, UnaryOp};

use crate::*;

fn show(name: &str, signature: &Signature) -> String {
    let types: Vec<_> = signature.parameters.iter().map(|each| each.ty.to_string()).collect();
    format!("{name}({}) => {}", types.join(", "), signature.result)
}

fn resolve(name: &str, arguments: &[Type]) -> Result<String, Mismatch> {
    function(name).unwrap().resolve(arguments).map(|signature| show(name, &signature))
}

/// `STANC_SIGNATURES` names a file with the output of `stanc --dump-stan-math-signatures`.
#[test]
fn the_signatures_are_those_of_stanc() {
    let ours: Vec<String> = functions()
        .flat_map(|function| function.signatures().map(|each| show(function.name(), &each)))
        .collect();
    let distinct: BTreeSet<&str> = ours.iter().map(String::as_str).collect();
    if let Some(path) = std::env::var_os("STANC_SIGNATURES") {
        let dump = std::fs::read_to_string(path).unwrap();
        let theirs: BTreeSet<&str> = dump.lines().filter(|line| !line.is_empty()).collect();
        let missing: Vec<_> = theirs.difference(&distinct).take(40).collect();
        let extra: Vec<_> = distinct.difference(&theirs).take(40).collect();
        assert!(missing.is_empty() && extra.is_empty(), "missing {missing:#?}, extra {extra:#?}");
    }
    assert_eq!(distinct.len(), 24_291, "stanc 2.40 has this many");
    assert_eq!(ours.len(), distinct.len(), "a repeated signature would be ambiguous");
}

#[test]
fn a_signature_resolves_to_itself() {
    for function in functions() {
        for signature in function.signatures().step_by(7) {
            let types: Vec<&Type> = signature.parameters.iter().map(|each| &each.ty).collect();
            assert_eq!(function.resolve(&types).as_ref(), Ok(&signature), "{function:?}");
            assert!(function.size_rule(&types).is_some());
        }
    }
}

#[test]
fn every_function_is_described_once() {
    for each in functions() {
        assert!(std::ptr::eq(function(each.name()).unwrap(), each), "{each:?} is there twice");
        let unnormalized = each.name().replace("_lpdf", "_lupdf").replace("_lpmf", "_lupmf");
        assert!(std::ptr::eq(function(&unnormalized).unwrap(), each), "{unnormalized}");
        assert!(each.description().ends_with('.'), "{each:?}");
        let forms = each.forms();
        assert!(
            !forms.is_empty()
                && forms
                    .iter()
                    .all(|form| !form.label.contains('$') && !form.label.contains("|dense")),
            "{each:?}"
        );
    }
}

#[test]
fn the_least_promotion_wins() {
    assert_eq!(resolve("add", &[Int, Real]).unwrap(), "add(real, real) => real");
    assert_eq!(resolve("add", &[Int, Complex]).unwrap(), "add(complex, complex) => complex");
    assert_eq!(
        resolve("normal_lupdf", &[Int.array_of(1), Int, Vector]).unwrap(),
        "normal_lupdf(array[] real, real, vector) => real"
    );
    assert_eq!(
        resolve("normal_rng", &[Int, Vector]).unwrap(),
        "normal_rng(int, vector) => array[] real"
    );
}

#[test]
fn operators_use_their_functions() {
    let result = |operator, left, right| resolve_binary(operator, &left, &right).map(|s| s.result);
    assert_eq!(result(BinaryOp::Divide, RowVector, Matrix), Ok(RowVector));
    assert_eq!(result(BinaryOp::Divide, Int, Matrix), Ok(Matrix));
    assert_eq!(result(BinaryOp::IntDivide, Int, Int), Ok(Int));
    assert!(result(BinaryOp::IntDivide, Real, Int).is_err());
    assert_eq!(result(BinaryOp::Add, Error, Int), Ok(Error));
    assert_eq!(resolve_unary(UnaryOp::Transpose, &Vector).unwrap().result, RowVector);
}

#[test]
fn a_call_that_fits_nothing_gets_the_nearest_overloads() {
    let Err(Mismatch::NoOverload(nearest)) = resolve("normal_lpdf", &[Real, Matrix, Real]) else {
        panic!("a matrix is no mean")
    };
    assert_eq!(nearest[0].form.label, "real normal_lpdf(reals y | reals mu, reals sigma)");
    assert_eq!(nearest[0].misfits, [1]);
    assert_eq!(nearest[0].form.parameter(1), Some(("reals", "mu")));
}

#[test]
fn distributions_give_their_domains() {
    let normal = distribution("normal").unwrap();
    assert!(function("normal_lpmf").or(function("poisson_lupdf")).is_none());
    assert_eq!(normal.arguments[1].domain, Domain::Positive);
    assert!(normal.has(Suffix::Rng) && !normal.has(Suffix::Qf) && !normal.is_discrete());
    for each in distributions() {
        let form = &each.density().forms()[0];
        let listed = std::iter::once(&each.outcome).chain(each.arguments);
        let shown = (0..).map_while(|position| Some(form.parameter(position)?.1));
        assert!(listed.map(|argument| argument.name).eq(shown), "{}", each.name);
    }
}
