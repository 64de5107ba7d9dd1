//! A JSON data file with the shapes that a `data` block declares, for the user to fill in.

use std::collections::{HashMap, HashSet};

use stan_program::{
    BinaryOp, BlockKind, Constraint, Expr, ExprKind, Program, SizedType, VariableId,
};

const SAMPLE_SIZE: i32 = 2;
/// A variable shows at most about this many elements, whatever its sizes.
const MOST_ELEMENTS: usize = 1000;

/// Integers that are sizes get a small value. Every other number is `null`, so that one which the
/// user forgets is an error.
pub fn data_skeleton(program: &Program) -> String {
    let mut sizes = HashSet::new();
    program.declarations(BlockKind::Data).for_each(|data| collect_sizes(&data.ty, &mut sizes));
    let mut skeleton = Skeleton { values: HashMap::new() };
    let mut entries = Vec::new();
    for declaration in program.declarations(BlockKind::Data) {
        let value = match &declaration.ty {
            SizedType::Int(constraint) if sizes.contains(&declaration.variable) => {
                let size = skeleton.size_within(constraint);
                skeleton.values.insert(declaration.variable, size);
                size.to_string()
            }
            ty => skeleton.blank(ty),
        };
        entries.push(format!("\n  \"{}\": {value}", program[declaration.variable].name));
    }
    format!("{{{}\n}}\n", entries.join(","))
}

fn collect_sizes(ty: &SizedType, sizes: &mut HashSet<VariableId>) {
    for size in ty.sizes() {
        size.walk(&mut |part| sizes.extend(part.root_variable()));
    }
    match ty {
        SizedType::Array { element, .. } => collect_sizes(element, sizes),
        SizedType::Tuple(members) => members.iter().for_each(|member| collect_sizes(member, sizes)),
        _ => {}
    }
}

struct Skeleton {
    values: HashMap<VariableId, i32>,
}

impl Skeleton {
    fn size_within(&self, constraint: &Constraint) -> i32 {
        let Constraint::Bounds { lower, upper } = constraint else { return SAMPLE_SIZE };
        let bound = |bound: &Option<Box<Expr>>| self.value(bound.as_deref()?);
        SAMPLE_SIZE.min(bound(upper).unwrap_or(i32::MAX)).max(bound(lower).unwrap_or(0))
    }

    fn value(&self, expr: &Expr) -> Option<i32> {
        match &expr.kind {
            ExprKind::Int(n) => Some(*n),
            ExprKind::Variable(variable) => self.values.get(variable).copied(),
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                match operator {
                    BinaryOp::Add => left.checked_add(right),
                    BinaryOp::Subtract => left.checked_sub(right),
                    BinaryOp::Multiply => left.checked_mul(right),
                    BinaryOp::Divide | BinaryOp::IntDivide => left.checked_div(right),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn blank(&self, ty: &SizedType) -> String {
        let scalar = |complex: bool| String::from(if complex { "[null, null]" } else { "null" });
        match ty {
            SizedType::Int(_) | SizedType::Real(_) => scalar(false),
            SizedType::Complex(_) => scalar(true),
            SizedType::Vector { size, complex, .. }
            | SizedType::RowVector { size, complex, .. } => self.list(size, scalar(*complex)),
            SizedType::Matrix { rows, columns, complex, .. } => {
                self.list(rows, self.list(columns, scalar(*complex)))
            }
            SizedType::Array { size, element } => self.list(size, self.blank(element)),
            SizedType::Tuple(members) => {
                let field = |(key, member)| format!("\"{key}\": {}", self.blank(member));
                format!("{{{}}}", (1..).zip(members).map(field).collect::<Vec<_>>().join(", "))
            }
        }
    }

    fn list(&self, size: &Expr, item: String) -> String {
        let room = MOST_ELEMENTS / (1 + item.matches(',').count());
        let size = usize::try_from(self.value(size).unwrap_or(SAMPLE_SIZE)).unwrap_or(0);
        format!("[{}]", vec![item; size.min(room.max(1))].join(", "))
    }
}
