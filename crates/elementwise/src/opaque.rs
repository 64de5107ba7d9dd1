//! Records a routine on plain numbers as one operation.

/// `opaque!([a, x], active => routine(a, x))`, where `a` and `x` are reals outside and plain numbers
/// inside. The routine gives a `Dual`, whose slopes are those of the last inputs.
#[macro_export]
macro_rules! opaque {
    ([$($input:ident),+], $active:pat => $dual:expr) => {
        stan_autodiff::ScalarFunction(|inputs, $active, partials| {
            let &[$($input),+] = inputs else { unreachable!("the inputs are those listed") };
            let stan_special::Dual { value, slopes } = $dual;
            partials[inputs.len() - slopes.len()..].copy_from_slice(&slopes);
            value
        })
        .of([$($input),+])
    };
}
