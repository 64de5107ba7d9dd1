//! The shapes that hover and hints show.

use crate::support::{Checked, in_model};

#[test]
fn expressions_have_shapes_in_the_users_names() {
    for (expression, shape) in [
        ("X * b", "vector[N]"),
        ("X' * X", "matrix[K, K]"),
        ("X[:, 2:K]", "matrix[N, K - 1]"),
        ("X[g, 1]", "vector[N]"),
        ("X[1]", "row_vector[K]"),
        ("to_vector(X)", "vector[N * K]"),
        ("append_row(y, b)", "vector[N + K]"),
        ("rep_array(X, J, 2)", "array[J, 2] matrix[N, K]"),
        ("exp(rep_array(b, J))", "array[J] vector[K]"),
        ("pow(2, g)", "array[N] real"),
        ("diagonal(X)", "vector[min(N, K)]"),
        ("eigendecompose_sym(X' * X)", "tuple(matrix[K, K], vector[K])"),
        ("(y, 1, b).3", "vector[K]"),
        ("{b, b}", "array[2] vector[K]"),
        ("[b', b', b']", "matrix[3, K]"),
        ("head(y, g[1])", "vector[g[1]]"),
        ("y[g[1]:g[2]]", "vector[g[2] - g[1] + 1]"),
        ("simplex_constrain(b)", "vector[K + 1]"),
        ("flag ? y : b", "vector[?]"),
    ] {
        let checked = Checked::new(&in_model(&format!("print({expression});")));
        assert_eq!(checked.shape(expression), shape, "{expression}");
    }
}

#[test]
fn known_values_add_numbers() {
    let checked = Checked::new(&in_model("int M = K - 1; array[M, 2] matrix[N + 1, J] a;"));
    let shape = checked.sizes.of_variable(checked.variable("a")).unwrap();
    assert_eq!(shape.to_string(), "array[M, 2] matrix[N + 1, J]");
    assert_eq!(
        shape.with_values(&checked.values(&[("N", 9), ("K", 3)])),
        "array[M=2, 2] matrix[(N + 1)=10, J]"
    );
    assert!(shape.is_known() && checked.sizes.of_variable(checked.variable("M")).is_none());
}

#[test]
fn a_functions_arguments_are_measured() {
    let checked = Checked::new("functions { vector f(matrix A, vector w) { return A * w; } }");
    assert_eq!(checked.shape("A * w"), "vector[rows(A)]");
}
