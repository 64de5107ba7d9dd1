//! Rewriting the uses of a local container until each is of one element, which can then be inlined.

use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, Constraint, Declaration, Expr, ExprKind, SizedType, Stmt, StmtKind, Type, VariableId,
};

use crate::draft::Draft;
use crate::sites::Sites;
use crate::slice::retain;
use crate::tree::*;

/// `p[i, 1:K] = value` becomes a loop over its elements.
pub fn assign_singly(draft: &mut Draft, body: &mut [Stmt], variable: VariableId) {
    change_statements(body, &mut |stmt| {
        if let StmtKind::Assign { place, operator, value } = &stmt.kind
            && let Some((root, indices)) = access(place)
            && root == variable
            && singles(indices).len() < indices.len()
            && !value.ty.is_scalar()
            && !variables_in(value).contains(&variable)
            && let Some(length) = draft.declared_length(place)
            && draft.are_equal(&length, &draft.declared_length(value).unwrap_or(length.clone()))
        {
            let position = draft.add_counter(&variables_under(stmt));
            let [place, value] = [place, value].map(|it| draft.element(it, &counter(position)));
            let each = assign(place, *operator, value, stmt.span);
            *stmt = repeat(position, integer(1), length, vec![each], stmt.span);
        }
    });
}

/// `for (m in 1:M) x[at[m]] = value[m]` becomes a loop over the elements of `x`, with a new array
/// that says which `m` set each.
pub fn assign_in_order(draft: &mut Draft, body: &mut Vec<Stmt>, variable: VariableId) {
    for stmt in std::mem::take(body) {
        match in_order(draft, &stmt, variable) {
            Some(statements) => body.extend(statements),
            None => body.push(stmt),
        }
    }
}

fn in_order(draft: &mut Draft, stmt: &Stmt, variable: VariableId) -> Option<[Stmt; 3]> {
    let StmtKind::For { variable: pass, from, to, .. } = &stmt.kind else { return None };
    let [Stmt { kind: StmtKind::Assign { place, operator: None, value }, span }] = bodies(stmt)[0]
    else {
        return None;
    };
    let (indices, span) = (access(place).filter(|(root, _)| *root == variable)?.1, *span);
    let (chosen, sizes) = (singles(indices), draft.declared_type(variable)?.sizes());
    let sizes: Vec<Expr> = sizes.into_iter().take(indices.len()).cloned().collect();
    let is_scattered = chosen.iter().all(|it| draft.difference(it, &counter(*pass)).is_none());
    // `rep_array` adds at most three dimensions.
    if !is_scattered
        || chosen.len() < indices.len()
        || chosen.len() > 3
        || variables_in(value).contains(&variable)
        || !chosen.iter().copied().chain(&sizes).chain([from, to]).all(|it| draft.is_fixed(it))
    {
        return None;
    }
    let ty = Type::Int.array_of(sizes.len());
    let setter = draft.add_for(variable, &format!("{}_from", draft.name(variable)), ty.clone());
    let never = draft.sum(&[from], &[], -1);
    let declaration = Declaration {
        variable: setter,
        ty: sizes.iter().rfold(SizedType::Int(Constraint::None), |element, size| {
            SizedType::Array { size: size.clone(), element: element.into() }
        }),
        type_span: Span::default(),
        initial: Some(call("rep_array", [&[never], &sizes[..]].concat(), ty)),
    };
    let noted = Expr { span: place.span, ..draft.element_at(&draft.read(setter), chosen) };
    let note = assign(noted, None, counter(*pass), span);

    let positions: Vec<VariableId> = sizes.iter().map(|_| draft.add_own_counter()).collect();
    let at: Vec<Expr> = positions.iter().copied().map(counter).collect();
    let [latest, element] = [setter, variable].map(|id| draft.element_at(&draft.read(id), &at));
    let mut value = value.clone();
    replace(&mut value, &mut |it| (it.kind == ExprKind::Variable(*pass)).then(|| latest.clone()));
    let is_set = test(latest, BinaryOp::GreaterOrEqual, from.clone());
    let each = branch(is_set, vec![assign(element, None, value, span)], Vec::new(), span);
    Some([
        Stmt { kind: StmtKind::Declare(declaration.into()), span },
        repeat(*pass, from.clone(), to.clone(), vec![note], stmt.span),
        positions.into_iter().zip(sizes).rfold(each, |inner, (position, size)| {
            repeat(position, integer(1), size, vec![inner], span)
        }),
    ])
}

/// Where a statement reads `variable` with fewer than `depth` single indices, as in
/// `categorical(p[i])`, it reads a copy instead that is filled element by element.
pub fn read_singly(draft: &mut Draft, body: &mut Vec<Stmt>, variable: VariableId, depth: usize) {
    for mut stmt in std::mem::take(body) {
        for inner in bodies_mut(&mut stmt) {
            read_singly(draft, inner, variable, depth);
        }
        // One of the user's variables could not be inlined past the copy.
        let may_change = !is_loop(&stmt) && written_by(&stmt).iter().all(|&id| !draft.is_own(id));
        let mut wholes: Vec<Expr> = Vec::new();
        for expr in expressions(&stmt).into_iter().filter(|_| may_change) {
            for_each_access(expr, &mut |read, used, indices| {
                let is_bare =
                    |index: &&Expr| matches!(index.kind, ExprKind::Variable(_) | ExprKind::Int(_));
                let can_move = !is_optional(expr, read) || singles(indices).iter().all(is_bare);
                if used == variable
                    && singles(indices).len() < depth
                    && !read.ty.is_scalar()
                    && can_move
                {
                    wholes.push(read.clone());
                }
            });
        }
        for whole in wholes {
            let Some(ty) = sized_type(draft, &whole) else { continue };
            let name = format!("{}_part", draft.name(variable));
            let copy = draft.add_for(variable, &name, whole.ty.clone());
            let declaration =
                Declaration { variable: copy, ty, type_span: Span::default(), initial: None };
            let (span, copied) = (stmt.span, Expr { span: whole.span, ..draft.read(copy) });
            body.push(Stmt { kind: StmtKind::Declare(declaration.into()), span });
            body.push(fill(draft, &copied, &whole, span));
            for expr in expressions_mut(&mut stmt) {
                replace(expr, &mut |part| (*part == whole).then(|| copied.clone()));
            }
        }
        body.push(stmt);
    }
}

fn sized_type(draft: &Draft, value: &Expr) -> Option<SizedType> {
    let (complex, constraint) = (false, Constraint::None);
    let (size, first) = (|| draft.declared_length(value), || draft.element(value, &integer(1)));
    Some(match &value.ty {
        Type::Int => SizedType::Int(constraint),
        Type::Real => SizedType::Real(constraint),
        Type::Vector => SizedType::Vector { size: size()?, complex, constraint },
        Type::RowVector => SizedType::RowVector { size: size()?, complex, constraint },
        Type::Matrix => {
            let (rows, columns) = (size()?, draft.declared_length(&first())?);
            SizedType::Matrix { rows, columns, complex, constraint }
        }
        Type::Array(_) => {
            SizedType::Array { size: size()?, element: sized_type(draft, &first())?.into() }
        }
        _ => return None,
    })
}

fn fill(draft: &mut Draft, place: &Expr, value: &Expr, span: Span) -> Stmt {
    if value.ty.is_scalar() {
        return assign(place.clone(), None, value.clone(), span);
    }
    let position = draft.add_own_counter();
    let [inner_place, inner_value] = [place, value].map(|it| draft.element(it, &counter(position)));
    let each = fill(draft, &inner_place, &inner_value, span);
    repeat(position, integer(1), draft.length(value), vec![each], span)
}

/// Gives the one assignment to `variable` loops of its own, ahead of those that it stands in. Later
/// passes can then be seen to read what earlier ones set. Says whether anything moved.
pub fn assign_ahead(draft: &Draft, body: &mut Vec<Stmt>, variable: VariableId) -> bool {
    let found = || {
        let sites = Sites::of(body);
        let [declaration, write] = sites.writes(variable).collect::<Vec<_>>()[..] else {
            return None;
        };
        let (StmtKind::Declare(declared), StmtKind::Assign { place, operator: None, value }) =
            (&declaration.stmt.kind, &write.stmt.kind)
        else {
            return None;
        };
        let (indices, outermost) = (singles(access(place)?.1), write.path.first()?.stmt);
        let sets_each_once = write.path.iter().filter(|it| is_loop(it.stmt)).all(|frame| {
            let follows =
                |id| indices.iter().any(|it| draft.difference(it, &counter(id)).is_some());
            matches!(frame.stmt.kind, StmtKind::For { variable, .. } if follows(variable))
        });
        let mut changed = Variables::new();
        outermost.walk(&mut |inner| changed.extend(written_by(inner)));
        let heads = write.path.iter().flat_map(|frame| expressions(frame.stmt));
        let is_apart = heads.chain(indices).chain([value]).all(|it| !mentions(it, &changed));
        let is_plain = declared.initial.is_none() && declaration.path.is_empty();
        let position = body.iter().position(|stmt| std::ptr::eq(stmt, outermost));
        position.filter(|_| is_plain && sets_each_once && is_apart)
    };
    let Some(position) = found() else { return false };
    let [ahead, rest] = [true, false].map(|is_ahead| {
        let mut part = vec![body[position].clone()];
        retain(&mut part, &|stmt| written_by(stmt).contains(&variable) == is_ahead);
        part
    });
    let is_moved = !rest.is_empty();
    body.splice(position..=position, [ahead, rest].concat());
    is_moved
}
