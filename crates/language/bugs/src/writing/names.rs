//! Names that Stan accepts, each used once.

use rustc_hash::FxHashSet;

use crate::model::Model;

pub struct Names {
    taken: FxHashSet<String>,
    /// By variable.
    pub variables: Vec<String>,
    /// By loop.
    pub counters: Vec<String>,
}

fn is_free_in_stan(name: &str) -> bool {
    const ENDINGS: [&str; 3] = ["_lupdf", "_lupmf", "_jacobian"];
    let is_reserved = stan_syntax::is_reserved(name) || name == "jacobian";
    !name.contains('.') && !is_reserved && !ENDINGS.iter().any(|ending| name.ends_with(ending))
}

impl Names {
    /// `functions` are the names that the program may define.
    pub fn new<'f>(model: &Model, functions: impl Iterator<Item = &'f str>) -> Names {
        let taken = functions.map(str::to_owned).collect();
        let mut names = Names { taken, variables: Vec::new(), counters: Vec::new() };
        // Those that can stay come first, so that `a.b` does not displace `a_b`.
        let stays: Vec<bool> = model
            .variables
            .iter()
            .map(|it| is_free_in_stan(&it.name) && names.taken.insert(it.name.clone()))
            .collect();
        for (variable, stays) in model.variables.iter().zip(stays) {
            let name = if stays { variable.name.clone() } else { names.fresh(&variable.name) };
            names.variables.push(name);
        }
        let mut counters = vec![String::new(); model.loops.len()];
        for loops in model.relations.iter().map(|relation| &relation.loops) {
            for (depth, &id) in loops.iter().enumerate() {
                if counters[id].is_empty() {
                    let is_outer =
                        |name: &str| loops[..depth].iter().any(|&outer| counters[outer] == name);
                    counters[id] = names.nearest(&model.loops[id].counter, is_outer);
                }
            }
        }
        names.taken.extend(counters.iter().cloned());
        Names { counters, ..names }
    }

    fn nearest(&self, wanted: &str, is_hidden: impl Fn(&str) -> bool) -> String {
        let plain = wanted.replace('.', "_");
        let numbered = (2..).map(|number| format!("{plain}_{number}"));
        let mut names = [plain.clone(), format!("{plain}_")].into_iter().chain(numbered);
        let is_free =
            |name: &String| is_free_in_stan(name) && !self.taken.contains(name) && !is_hidden(name);
        names.find(is_free).expect("the names have no end")
    }

    /// Takes `wanted`, or the nearest name to it that is free.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let name = self.nearest(wanted, |_| false);
        self.taken.insert(name.clone());
        name
    }

    /// A new name for something that belongs to a variable, such as `y_observed`.
    pub fn beside(&mut self, variable: usize, role: &str) -> String {
        self.fresh(&format!("{}_{role}", self.variables[variable].trim_end_matches('_')))
    }
}
