//! Sorting. Equal numbers keep their order.

use stan_autodiff::Real;

use crate::matrix::kernel::run;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Ascending,
    Descending,
}

/// An integer that sorts as a number does, above the number's position.
type Key = u128;

fn sort(numbers: &[f64], direction: Direction, keys: &mut Vec<Key>) {
    let key = |(position, &x): (usize, &f64)| {
        // Adding zero gives both zeros one sign.
        let x = if direction == Direction::Ascending { x } else { -x } + 0.0;
        let rank = if x.is_sign_negative() { !x.to_bits() } else { x.to_bits() | 1 << 63 };
        Key::from(rank) << 64 | position as Key
    };
    keys.clear();
    keys.extend(numbers.iter().enumerate().map(key));
    keys.sort_unstable();
}

fn position(key: Key) -> usize {
    key as u64 as usize
}

/// Where each of the sorted numbers stood, from 0.
pub fn sorted_positions(numbers: &[f64], direction: Direction) -> Vec<usize> {
    let mut keys = Vec::new();
    sort(numbers, direction, &mut keys);
    keys.into_iter().map(position).collect()
}

pub fn sorted(numbers: &[Real], direction: Direction) -> Vec<Real> {
    run(
        ("sort", [direction as usize, 0, 0]),
        numbers,
        numbers.len(),
        move |call| {
            let keys = call.memory.kept();
            sort(call.inputs, direction, keys);
            for (output, &key) in call.outputs.iter_mut().zip(keys.iter()) {
                *output = call.inputs[position(key)];
            }
        },
        |call| {
            for (&adjoint, &key) in
                call.output_adjoints.iter().zip(call.memory.kept::<Vec<Key>>().iter())
            {
                call.input_adjoints[position(key)] = adjoint;
            }
        },
    )
}
