//! A program with its data.

use std::ops::Range;
use std::sync::Arc;

use rand::SeedableRng;
use stan_autodiff::{Fault, Real, Rng};
use stan_data::DataFile;
use stan_diagnostics::{Diagnostic, Sources};
use stan_program::{BlockKind, Origin, Program, VariableId};
use stan_value::{Shape, Value};

use crate::evaluator::{Evaluator, Mode, Printing};
use crate::guard::GuardedPlan;
use crate::load::{read_data, report};
use crate::names::for_each_column;
use crate::observations::{Omission, Placeholders};
use crate::prepared::{PreparedProgram, Settings};
use crate::slowness::Slowness;
use crate::statistics::Scalings;

const OUTPUT_BLOCKS: [BlockKind; 3] =
    [BlockKind::Parameters, BlockKind::TransformedParameters, BlockKind::GeneratedQuantities];

pub struct Model {
    pub(crate) code: Arc<PreparedProgram>,
    /// Every variable of the blocks, with the data and transformed data set.
    frame: Vec<Value>,
    parameters: Vec<Parameter>,
    pub(crate) outputs: Vec<(VariableId, Shape)>,
    /// Whether a draw runs `generated quantities`.
    generates: bool,
    /// The observations that its log density leaves out.
    pub(crate) omission: Option<Arc<Omission>>,
    /// The variables that the data lacked, which hold placeholders.
    pub(crate) absent: Vec<VariableId>,
    pub(crate) scalings: Scalings,
    pub(crate) slowness: Slowness,
    pub(crate) density_plan: Option<GuardedPlan>,
    pub(crate) values_plan: Option<GuardedPlan>,
}

#[derive(Clone)]
pub struct Parameter {
    pub variable: VariableId,
    /// Its part of an unconstrained point.
    pub coordinates: Range<usize>,
}

/// One number of a draw.
pub struct Column {
    /// Such as `theta[1,2]`, `z.real` or `pair:1`.
    pub name: String,
    pub variable: VariableId,
    pub block: BlockKind,
}

/// For the random numbers of transformed data, on a stream that no chain uses.
fn data_rng(settings: &Settings) -> Rng {
    let mut rng = Rng::seed_from_u64(settings.seed);
    rng.set_stream(u64::MAX);
    rng
}

impl Model {
    /// Reads the data, runs transformed data and sizes the parameters. The program must be free of
    /// errors. `None` with no new error among the findings means that the settings stopped it.
    pub fn new(
        program: Arc<Program>,
        sources: Sources,
        data: &DataFile,
        settings: Settings,
        findings: &mut Vec<Diagnostic>,
    ) -> Option<Model> {
        Model::load(program, sources, data, &Placeholders::default(), settings, findings)
    }

    pub(crate) fn load(
        program: Arc<Program>,
        mut sources: Sources,
        data: &DataFile,
        placeholders: &Placeholders,
        settings: Settings,
        findings: &mut Vec<Diagnostic>,
    ) -> Option<Model> {
        let mut rng = data_rng(&settings);
        data.withdraw(&mut sources, &[]);
        let code = Arc::new(PreparedProgram::new(program, sources, settings));
        let mut evaluator = Evaluator::new(
            &code,
            Mode::Plain,
            vec![Value::Int(0); code.program.variables.len()],
            &mut rng,
        );
        if !read_data(&mut evaluator, &code.program, data, placeholders, findings) {
            return None;
        }
        Model::prepare(&code, evaluator).inspect_err(|fault| report(fault, findings)).ok()
    }

    fn prepare(code: &Arc<PreparedProgram>, mut evaluator: Evaluator<'_>) -> Result<Model, Fault> {
        evaluator.scalings = Some(Scalings::new());
        evaluator.run_block(BlockKind::TransformedData)?;
        Model::sized(code, evaluator)
    }

    /// The model whose data and transformed data the evaluator holds.
    pub(crate) fn sized(
        code: &Arc<PreparedProgram>,
        mut evaluator: Evaluator<'_>,
    ) -> Result<Model, Fault> {
        let (mut parameters, mut outputs, mut dimension) = (Vec::new(), Vec::new(), 0);
        for block in OUTPUT_BLOCKS {
            for declaration in code.program.declarations(block) {
                let shape = evaluator.shape(declaration)?;
                if block == BlockKind::Parameters {
                    evaluator.spend(shape.numbers() / 8)?;
                    let start = dimension;
                    dimension += evaluator.free_size(declaration)?;
                    parameters.push(Parameter {
                        variable: declaration.variable,
                        coordinates: start..dimension,
                    });
                }
                outputs.push((declaration.variable, shape));
            }
        }
        Ok(Model {
            code: code.clone(),
            scalings: evaluator.scalings.unwrap_or_default(),
            frame: evaluator.frame,
            parameters,
            outputs,
            generates: true,
            omission: None,
            absent: Vec::new(),
            slowness: Slowness::default(),
            density_plan: None,
            values_plan: None,
        })
    }

    /// The same program, data and transformed data, which are shared and not copied. It has no
    /// plans yet.
    pub fn with_settings(&self, settings: Settings) -> Model {
        let PreparedProgram { program, sources, .. } = &*self.code;
        Model {
            code: Arc::new(PreparedProgram::new(program.clone(), sources.clone(), settings)),
            ..self.copy()
        }
    }

    /// The same model with draws that end before the generated quantities. It has no plans yet.
    pub fn without_generated_quantities(&self) -> Model {
        let mut model = Model { generates: false, ..self.copy() };
        let generated = Origin::Block(BlockKind::GeneratedQuantities);
        model.outputs.retain(|(variable, _)| self.program()[*variable].origin != generated);
        model
    }

    pub(crate) fn copy(&self) -> Model {
        Model {
            code: self.code.clone(),
            omission: self.omission.clone(),
            absent: self.absent.clone(),
            scalings: self.scalings.clone(),
            frame: self.frame.clone(),
            parameters: self.parameters.clone(),
            outputs: self.outputs.clone(),
            generates: self.generates,
            slowness: Slowness::default(),
            density_plan: None,
            values_plan: None,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.code.settings
    }

    pub fn program(&self) -> &Program {
        &self.code.program
    }

    /// The number of unconstrained coordinates.
    pub fn dimension(&self) -> usize {
        self.parameters.last().map_or(0, |parameter| parameter.coordinates.end)
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The value of a variable of the `data` or `transformed data` block.
    pub fn data(&self, variable: VariableId) -> Option<&Value> {
        let is_data = matches!(
            self.program()[variable].origin,
            Origin::Block(BlockKind::Data | BlockKind::TransformedData)
        );
        is_data.then(|| &self.frame[self.code.slot(variable)])
    }

    /// How many columns a draw has, without the cost of naming them.
    pub fn column_count(&self) -> usize {
        self.outputs.iter().map(|(_, shape)| shape.numbers()).sum()
    }

    /// The parameters, transformed parameters and generated quantities, in Stan's order.
    pub fn columns(&self) -> Vec<Column> {
        let mut columns = Vec::with_capacity(self.column_count());
        for (variable, shape) in &self.outputs {
            let declared = &self.program()[*variable];
            let Origin::Block(block) = declared.origin else { continue };
            let mut add = |name: &str, _| {
                columns.push(Column { name: name.to_owned(), variable: *variable, block })
            };
            for_each_column(shape, &mut declared.name.to_string(), 0, &mut add);
        }
        columns
    }

    /// The columns of a draw that hold the variable of this name.
    pub fn columns_of(&self, name: &str) -> Option<Range<usize>> {
        let mut columns = 0..0;
        self.outputs.iter().find_map(|(variable, shape)| {
            columns = columns.end..columns.end + shape.numbers();
            (*self.program()[*variable].name == *name).then(|| columns.clone())
        })
    }

    /// For each column, its position among the outputs' numbers in the order of storage.
    pub(crate) fn column_positions(&self) -> Vec<usize> {
        let mut positions = Vec::with_capacity(self.column_count());
        for (_, shape) in &self.outputs {
            for_each_column(shape, &mut String::new(), positions.len(), &mut |_, position| {
                positions.push(position)
            });
        }
        positions
    }

    pub(crate) fn evaluator<'a>(&'a self, mode: Mode, rng: &'a mut Rng) -> Evaluator<'a> {
        Evaluator::new(&self.code, mode, self.frame.clone(), rng)
    }

    pub(crate) fn quiet_evaluator<'a>(&'a self, rng: &'a mut Rng) -> Evaluator<'a> {
        let mut evaluator = self.evaluator(Mode::Plain, rng);
        evaluator.printing = Printing::Silent;
        evaluator
    }

    pub(crate) fn data_rng(&self) -> Rng {
        data_rng(self.settings())
    }

    /// For evaluations whose random numbers never reach the draws.
    pub(crate) fn fixed_rng(&self) -> Rng {
        Rng::from_seed([7; 32])
    }

    pub(crate) fn run_parameters(
        &self,
        evaluator: &mut Evaluator<'_>,
        point: &[Real],
    ) -> Result<(), Fault> {
        for (declaration, parameter) in
            self.program().declarations(BlockKind::Parameters).zip(&self.parameters)
        {
            evaluator.constrain(declaration, &point[parameter.coordinates.clone()])?;
        }
        evaluator.run_block(BlockKind::TransformedParameters)
    }

    /// Leaves the terms of the log density in the evaluator.
    pub(crate) fn run_density(
        &self,
        evaluator: &mut Evaluator<'_>,
        point: &[Real],
    ) -> Result<(), Fault> {
        evaluator.drop_constants = !self.settings().terms.constants;
        self.run_kept_terms(evaluator, point)
    }

    /// Leaves out the observations that are switched off.
    pub(crate) fn run_kept_terms(
        &self,
        evaluator: &mut Evaluator<'_>,
        point: &[Real],
    ) -> Result<(), Fault> {
        match self.omission.as_ref().filter(|_| evaluator.can_omit_terms()) {
            Some(omission) => omission.run(self, evaluator, point),
            None => self.run_terms(evaluator, point),
        }
    }

    pub(crate) fn run_terms(
        &self,
        evaluator: &mut Evaluator<'_>,
        point: &[Real],
    ) -> Result<(), Fault> {
        self.run_parameters(evaluator, point)?;
        evaluator.run(self.program().body(BlockKind::Model))?;
        evaluator.check_memory().map_err(|mut fault| {
            let model = self.program().blocks.iter().find(|block| block.kind == BlockKind::Model);
            fault.place = model.map(|block| block.span);
            fault
        })
    }

    /// Appends the outputs' numbers in the order of storage, block by block, as far as they succeed.
    pub(crate) fn run_outputs(
        &self,
        evaluator: &mut Evaluator<'_>,
        point: &[Real],
        numbers: &mut Vec<Real>,
    ) -> Result<(), Fault> {
        let is_generated = |variable: VariableId| {
            self.program()[variable].origin == Origin::Block(BlockKind::GeneratedQuantities)
        };
        let mut append = |evaluator: &Evaluator<'_>, generated: bool| {
            for (variable, _) in
                self.outputs.iter().filter(|(variable, _)| is_generated(*variable) == generated)
            {
                numbers.extend_from_slice(&evaluator.variable(*variable).numbers());
            }
        };
        self.run_parameters(evaluator, point)?;
        append(evaluator, false);
        if self.generates {
            evaluator.run_block(BlockKind::GeneratedQuantities)?;
        }
        append(evaluator, true);
        Ok(())
    }
}
