//! Seeing nodes as sums of multiples of others.

use stan_autodiff::{Graph, Node, Op, Part, Real, Table, Template};

/// If a node is a sum of multiples of its operands, visits each with its factor.
#[inline]
pub(super) fn for_each_summand(graph: &Graph, node: u32, mut visit: impl FnMut(Real, f64)) -> bool {
    let factor = |x: Real| x.as_constant().filter(|x| x.is_finite());
    match graph.nodes[node as usize] {
        Node::Operation(op @ (Op::Add | Op::Sub), a, b) => {
            visit(a, 1.0);
            visit(b, if op == Op::Add { 1.0 } else { -1.0 });
        }
        Node::Operation(Op::Neg, a, _) => visit(a, -1.0),
        Node::Operation(Op::Mul, a, b) => match (factor(a), factor(b)) {
            (Some(a), _) => visit(b, a),
            (_, Some(b)) => visit(a, b),
            _ => return false,
        },
        Node::Operation(Op::Div, a, b) => match factor(b).filter(|b| b.is_normal()) {
            Some(b) => visit(a, 1.0 / b),
            None => return false,
        },
        Node::Linear { terms, weights: None } => {
            graph.lists[terms].iter().for_each(|&term| visit(term, 1.0))
        }
        Node::Linear { terms, weights: Some(weights) } => {
            graph.lists[terms]
                .iter()
                .zip(&graph.lists[weights])
                .for_each(|(&term, weight)| visit(term, weight.current()));
        }
        Node::Row { table, row } if graph.tables[table as usize].is_linear => {
            for_each_in_row(&graph.tables[table as usize], row, &mut visit)
        }
        _ => return false,
    }
    true
}

pub(crate) fn is_linear(template: &Template) -> bool {
    let is_constant = |part: u32| template.parts[part as usize] == Part::Constant;
    template.parts.iter().all(|&part| match part {
        Part::Stored | Part::Constant | Part::Apply(Op::Add | Op::Sub | Op::Neg, ..) => true,
        Part::Apply(Op::Mul, a, b) => is_constant(a) || is_constant(b),
        Part::Apply(Op::Div, _, b) => is_constant(b),
        _ => false,
    })
}

/// A linear formula's summands are its stored operands times its derivatives by them, and a constant.
fn for_each_in_row(table: &Table, row: u32, visit: &mut dyn FnMut(Real, f64)) {
    let (parts, mut operands) = (&table.template.parts, table.rows.get(row));
    let mut factors: Vec<(Real, f64)> = parts
        .iter()
        .map(|part| if matches!(part, Part::Apply(..)) { None } else { operands.next() })
        .map(|operand| (operand.unwrap_or(Real::NAN), 0.0))
        .collect();
    factors[table.template.result as usize].1 = 1.0;
    for (index, &part) in parts.iter().enumerate().rev() {
        let (operand, factor) = factors[index];
        let Part::Apply(op, a, b) = part else {
            if factor != 0.0 || !operand.is_constant() {
                visit(operand, factor);
            }
            continue;
        };
        let (a, b) = (a as usize, b as usize);
        match op {
            Op::Add | Op::Sub => {
                factors[a].1 += factor;
                factors[b].1 += if op == Op::Add { factor } else { -factor };
            }
            Op::Mul if parts[a] == Part::Constant => {
                factors[b].1 += factor * factors[a].0.current()
            }
            Op::Mul => factors[a].1 += factor * factors[b].0.current(),
            Op::Div => factors[a].1 += factor / factors[b].0.current(),
            _ => factors[a].1 -= factor,
        }
    }
}
