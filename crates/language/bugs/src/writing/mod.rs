//! Writing the Stan program for an unrolled model.

mod calls;
mod code;
mod columns;
mod data;
mod distributions;
mod expressions;
mod initial;
mod integers;
mod layout;
mod names;
mod parameters;
mod schedule;
mod statements;
mod states;

use rustc_hash::{FxHashMap, FxHashSet};
use stan_diagnostics::Diagnostic;
use stan_rewrite::translation::written_for;

use crate::codes::Fallible;
use crate::graph::{Given, Graph};
use crate::model::VariableId;
use crate::vocabulary::helpers::Helpers;
pub use columns::Columns;
pub use data::to_json;
use integers::Integers;
use layout::{Layout, Stage};
use names::Names;

pub struct Translated {
    /// A Stan program, which may have integer parameters. It is not formatted, and has the marks of
    /// a [`Translation`](stan_rewrite::translation::Translation).
    pub marked: String,
    /// For its `data` block.
    pub data: Given,
    /// Each BUGS name that Stan does not take, and what stands for it.
    pub renamed: Vec<(String, String)>,
    pub columns: Columns,
}

pub(crate) struct Writer<'m> {
    graph: Graph<'m>,
    integers: Integers,
    names: Names,
    helpers: Helpers,
    /// The names of the functions that were written for this program, by their definitions.
    made_up: FxHashMap<String, String>,
    /// By variable.
    layouts: Vec<Layout>,
    masks: Vec<Vec<statements::Mask>>,
    is_declared_in_place: Vec<bool>,
    /// By node.
    stages: Vec<Option<Stage>>,
    parameter_order: Vec<VariableId>,
    /// The expressions that bound a continuous unknown, but are not known before the model block.
    late_limits: FxHashSet<usize>,
    spare_counters: Vec<String>,
    data: Given,
    added_sizes: String,
    added_data: String,
    /// Those that are still to be written.
    relation_comments: Vec<&'m [String]>,
    loop_comments: Vec<&'m [String]>,
    /// The stage that is being written, and the latest that the current expression reads.
    stage: Stage,
    latest: Stage,
    refusal: Option<Box<Diagnostic>>,
}

fn comment_lines(lines: &[String]) -> String {
    let is_mark = |c: char| ('\u{fdd0}'..='\u{fdef}').contains(&c);
    lines.iter().map(|line| format!("// {}\n", line.replace(is_mark, ""))).collect()
}

impl<'m> Writer<'m> {
    /// Decides where everything goes.
    pub fn new(graph: Graph<'m>) -> Fallible<Writer<'m>> {
        let (model, helpers) = (graph.model, Helpers::new());
        let mut writer = Writer {
            integers: Integers::of(&graph),
            names: Names::new(model, helpers.names()),
            helpers,
            made_up: FxHashMap::default(),
            layouts: model.variables.iter().map(|_| Layout::default()).collect(),
            masks: model.variables.iter().map(|_| Vec::new()).collect(),
            is_declared_in_place: Vec::new(),
            stages: vec![None; graph.nodes.len()],
            parameter_order: Vec::new(),
            late_limits: FxHashSet::default(),
            spare_counters: Vec::new(),
            data: Given::new(),
            added_sizes: String::new(),
            added_data: String::new(),
            relation_comments: model.relations.iter().map(|it| &it.comments[..]).collect(),
            loop_comments: model.loops.iter().map(|it| &it.comments[..]).collect(),
            stage: Stage::Fixed,
            latest: Stage::Data,
            refusal: None,
            graph,
        };
        writer.assign_stages()?;
        writer.choose_forms()?;
        let (mut variables, ends): (Vec<VariableId>, _) =
            ((0..model.variables.len()).collect(), model.ends());
        variables.iter().for_each(|&variable| writer.name_versions(variable));
        // The size of a parameter may be the length of some data.
        variables.sort_by_key(|&variable| writer.layouts[variable].versions[0].stage);
        variables.iter().for_each(|&variable| writer.name_sizes(variable, &ends[variable]));
        Ok(writer)
    }

    pub fn program(mut self) -> Fallible<Translated> {
        let (model, ceilings) = (self.graph.model, self.ceilings()?);
        let (mut parameters, mut pinning) = (String::new(), String::new());
        for variable in self.parameter_order.clone() {
            parameters += &self.at(Stage::Parameters, |it| it.parameter(variable));
            let (declaration, pins) =
                self.at(Stage::Parameters, |it| it.state_parameter(variable, &ceilings))?;
            parameters += &declaration;
            pinning += &pins;
        }
        // A comment goes with the first statement that is written for its relation.
        let densities = self.densities();
        let [transformed, local, fixed, generated] =
            [Stage::Transformed, Stage::Local, Stage::Fixed, Stage::Generated]
                .map(|stage| self.at(stage, Self::assignments));
        let left: Vec<String> =
            [&self.loop_comments[..], &self.relation_comments].concat().concat();
        let blocks = [
            ("data", self.data_block()),
            ("transformed data", fixed),
            ("parameters", parameters),
            ("transformed parameters", transformed),
            ("model", comment_lines(&left) + &local + &pinning + &densities),
            ("generated quantities", generated),
        ];
        let block = |(name, body): (&str, String)| match body.is_empty() && name != "model" {
            true => String::new(),
            false => format!("{name} {{\n{body}}}\n"),
        };
        let blocks: String = blocks.into_iter().map(block).collect();
        let functions: Vec<String> =
            self.helpers.needed_by(&blocks).into_iter().map(|it| it + "\n").collect();
        let whole =
            comment_lines(&model.heading) + &block(("functions", functions.join("\n"))) + &blocks;
        let columns = self.columns();
        let names = model.variables.iter().map(|it| it.name.clone()).zip(self.names.variables);
        let renamed = names.filter(|(own, new)| own != new).collect();
        let translated = Translated {
            marked: written_for(model.keyword, &whole),
            data: self.data,
            renamed,
            columns,
        };
        self.refusal.map_or(Ok(translated), Err)
    }

    fn at<T>(&mut self, stage: Stage, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.stage, stage);
        let written = write(self);
        self.stage = outer;
        written
    }

    /// For loops that the user did not write.
    fn spare_counter(&mut self, depth: usize) -> String {
        while self.spare_counters.len() <= depth {
            self.spare_counters
                .push(self.names.fresh(&format!("i{}", self.spare_counters.len() + 1)));
        }
        self.spare_counters[depth].clone()
    }
}
