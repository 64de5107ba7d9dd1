//! Every entry of the built-in table is implemented.

#[test]
fn every_built_in_has_an_implementation_and_a_description() {
    let is_missing = |function: &&stan_builtins::Function| {
        let name = function.name().replace("_lupdf", "_lpdf").replace("_lupmf", "_lpmf");
        function.description().is_empty() || stan_library::builtin(&name).is_none()
    };
    let missing: Vec<String> = stan_builtins::functions()
        .filter(is_missing)
        .map(|function| function.name().to_string())
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}
