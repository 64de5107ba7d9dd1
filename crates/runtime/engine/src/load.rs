//! Reading variables from a data file or a file of initial values.

use rand::{RngExt, SeedableRng};
use stan_autodiff::{Fault, FaultKind, Real, Rng};
use stan_data::DataFile;
use stan_diagnostics::{Diagnostic, Severity};
use stan_program::{BlockKind, Declaration, Program, VariableId};

use crate::codes::{DATA_CONSTRAINT, diagnostic};
use crate::evaluator::{BrokenConstraint, Evaluator};
use crate::model::{Model, Parameter};
use crate::observations::Placeholders;

/// How often the parameters that a file of initial values leaves out are drawn again.
const REDRAWS: usize = 100;

/// Reads the whole `data` block, reporting every variable that is wrong. Says whether all are right.
pub(crate) fn read_data(
    evaluator: &mut Evaluator<'_>,
    program: &Program,
    file: &DataFile,
    placeholders: &Placeholders,
    findings: &mut Vec<Diagnostic>,
) -> bool {
    let mut unread: Vec<VariableId> = Vec::new();
    for declaration in program.declarations(BlockKind::Data) {
        // A size that is missing has been reported, and says nothing about what depends on it.
        let mut is_unknowable = false;
        declaration.ty.for_each_expression(&mut |expr| {
            expr.walk(&mut |part| {
                is_unknowable |= part.root_variable().is_some_and(|id| unread.contains(&id))
            });
        });
        let variable = declaration.variable;
        let outcome = if is_unknowable {
            Ok(false)
        } else if placeholders.variables.contains(&variable) {
            placeholders.fill(evaluator, declaration, &program[variable].ty).map(|()| true)
        } else {
            read(evaluator, program, declaration, file, findings)
        };
        let is_read = outcome.inspect_err(|fault| report(fault, findings)).unwrap_or(false);
        if !is_read {
            unread.push(declaration.variable);
        }
    }
    unread.is_empty()
}

/// Reports a fault as an error. An interruption is the caller's own doing, and is not one.
pub(crate) fn report(fault: &Fault, findings: &mut Vec<Diagnostic>) {
    if fault.kind != FaultKind::Interrupted {
        findings.push(diagnostic(fault, Severity::Error));
    }
}

fn read(
    evaluator: &mut Evaluator<'_>,
    program: &Program,
    declaration: &Declaration,
    file: &DataFile,
    findings: &mut Vec<Diagnostic>,
) -> Result<bool, Fault> {
    let variable = &program[declaration.variable];
    let shape = evaluator.shape(declaration)?;
    let Some(value) = file.read(&variable.name, &shape, variable.span, findings) else {
        return Ok(false);
    };
    evaluator.set(declaration.variable, value);
    let Some(BrokenConstraint { fault, indices }) = evaluator.broken_constraint(declaration)?
    else {
        return Ok(true);
    };
    if fault.kind != FaultKind::Domain {
        return Err(fault);
    }
    let error = Diagnostic::error(&DATA_CONSTRAINT, variable.span, &fault.message);
    findings.push(match file.locate(&variable.name, &indices) {
        Some(place) => error.with_related(place, "the value is here"),
        None => error,
    });
    Ok(false)
}

impl Model {
    /// Overwrites the coordinates of those parameters that a file gives constrained values for.
    /// Where these break bounds that the others set, the others are drawn anew. Says whether it
    /// could; `findings` says why not.
    pub fn read_initial_values(
        &self,
        file: &DataFile,
        point: &mut [f64],
        findings: &mut Vec<Diagnostic>,
    ) -> bool {
        let mut first_findings = Vec::new();
        let is_read = self.try_initial_values(file, point, &mut first_findings);
        let is_absent =
            |parameter: &Parameter| !file.contains(&self.program()[parameter.variable].name);
        if !is_read && self.parameters().iter().any(is_absent) {
            let mut rng = Rng::seed_from_u64(point.last().map_or(0, |x| x.to_bits()));
            for _ in 0..REDRAWS {
                point.fill_with(|| rng.random_range(-2.0..2.0));
                if self.try_initial_values(file, point, &mut Vec::new()) {
                    return true;
                }
            }
        }
        findings.append(&mut first_findings);
        is_read
    }

    fn try_initial_values(
        &self,
        file: &DataFile,
        point: &mut [f64],
        findings: &mut Vec<Diagnostic>,
    ) -> bool {
        let program = self.program();
        let mut rng = self.fixed_rng();
        let mut evaluator = self.quiet_evaluator(&mut rng);
        let mut read_all = || {
            for (declaration, parameter) in
                program.declarations(BlockKind::Parameters).zip(self.parameters())
            {
                let (variable, coordinates) =
                    (&program[declaration.variable], &mut point[parameter.coordinates.clone()]);
                if !file.contains(&variable.name) {
                    evaluator.constrain(declaration, &Real::constants(coordinates))?;
                    continue;
                }
                if !read(&mut evaluator, program, declaration, file, findings)? {
                    return Ok(false);
                }
                let value = evaluator.variable(declaration.variable).clone();
                coordinates
                    .iter_mut()
                    .zip(evaluator.unconstrain(declaration, &value)?)
                    .for_each(|(x, free)| *x = free.current());
                if coordinates.iter().any(|x| !x.is_finite()) {
                    let message = format!(
                        "the initial value of `{}` lies on the edge of its constraint",
                        variable.name
                    );
                    findings.push(
                        Diagnostic::error(&DATA_CONSTRAINT, variable.span, message)
                            .with_help("start strictly inside it"),
                    );
                    return Ok(false);
                }
            }
            Ok(true)
        };
        let outcome: Result<bool, Fault> = read_all();
        outcome.inspect_err(|fault| report(fault, findings)).unwrap_or(false)
    }
}
