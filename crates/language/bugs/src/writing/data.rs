//! The `data` block: the user's variables, and the sizes, masks and bounds that the program adds.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::Writer;
use super::code::{INT, Type, in_arrays};
use super::layout::Stage;
use crate::graph::{Array, Given};
use crate::model::VariableId;
use crate::vocabulary::helpers::words;

/// As a file that CmdStan reads.
pub fn to_json(data: &Given) -> String {
    fn write_numbers(text: &mut String, sizes: &[usize], numbers: &[f64]) {
        let Some((&count, inner)) = sizes.split_first() else {
            _ = match numbers[0] {
                f64::INFINITY => write!(text, "\"Inf\""),
                f64::NEG_INFINITY => write!(text, "\"-Inf\""),
                number if number.fract() == 0.0 && number.abs() < 2e9 => {
                    write!(text, "{}", number as i32)
                }
                number => write!(text, "{number:?}"),
            };
            return;
        };
        let stride: usize = inner.iter().product();
        text.push('[');
        for at in 0..count {
            text.push_str(if at > 0 { ", " } else { "" });
            write_numbers(text, inner, &numbers[at * stride..]);
        }
        text.push(']');
    }
    let mut text = "{".to_owned();
    for (position, (name, array)) in data.iter().enumerate() {
        _ = write!(text, "{}\n  \"{name}\": ", if position > 0 { "," } else { "" });
        write_numbers(&mut text, &array.sizes, &array.numbers);
    }
    text + "\n}\n"
}

impl Writer<'_> {
    pub(super) fn add_size(&mut self, variable: VariableId, role: &str, size: usize) -> String {
        let name = self.names.beside(variable, role);
        _ = writeln!(self.added_sizes, "int<lower=0> {name};");
        self.data.insert(name.clone(), Array { sizes: Vec::new(), numbers: vec![size as f64] });
        name
    }

    pub(super) fn add_data(&mut self, declared: &str, name: &str, meaning: &str, array: Array) {
        let comment = if meaning.is_empty() { String::new() } else { format!(" // {meaning}") };
        _ = writeln!(self.added_data, "{declared} {name};{comment}");
        self.data.insert(name.to_owned(), array);
    }

    /// A number for each element of a variable: of the type `integer`, or reals where that is empty.
    pub(super) fn add_elements(
        &mut self,
        variable: VariableId,
        role: &str,
        integer: &str,
        meaning: &str,
        numbers: Vec<f64>,
    ) -> String {
        let (name, written) = (self.names.beside(variable, role), self.data_sizes(variable));
        let declared = match integer {
            "" => Type::of(written.len(), false).declared("", &written),
            _ => in_arrays(&written, integer),
        };
        let sizes = self.graph.variables[variable].sizes.clone();
        self.add_data(&declared, &name, meaning, Array { sizes, numbers });
        name
    }

    /// A variable's sizes as the `data` block can write them.
    fn data_sizes(&self, variable: VariableId) -> Vec<String> {
        let layout = &self.layouts[variable];
        let sizes = layout.sizes.iter().zip(&self.graph.variables[variable].sizes);
        sizes
            .map(|(text, size)| if layout.has_late_sizes { size.to_string() } else { text.clone() })
            .collect()
    }

    /// Once the rest is written, since it leaves out what nothing reads.
    pub(super) fn data_block(&mut self) -> String {
        let (mut scalars, mut arrays) = (String::new(), String::new());
        let written = self.layouts.iter().flat_map(|layout| &layout.sizes);
        let sizes: FxHashSet<String> =
            written.flat_map(|size| words(size)).map(str::to_owned).collect();
        for variable in 0..self.layouts.len() {
            let version = &self.layouts[variable].versions[0];
            if version.stage != Stage::Data || !version.is_read {
                continue;
            }
            let own = &self.graph.variables[variable];
            let is_complete = (0..own.values.len()).all(|element| own.is_given(element));
            let numbers = (0..own.values.len())
                .map(|at| if own.is_given(at) { own.values[at] } else { 0.0 })
                .collect();
            self.data.insert(version.name.clone(), Array { sizes: own.sizes.clone(), numbers });
            let list = if own.sizes.is_empty() { &mut scalars } else { &mut arrays };
            let comment = if is_complete { "" } else { " // 0 where it is missing" };
            let is_size =
                version.ty == INT && own.values[0] >= 0.0 && sizes.contains(&version.name);
            let declared = self.declared(variable, Stage::Data);
            let declared =
                if is_size { declared.replacen("int", "int<lower=0>", 1) } else { declared };
            _ = writeln!(list, "{declared};{comment}");
        }
        scalars + &self.added_sizes + &arrays + &self.added_data
    }
}
