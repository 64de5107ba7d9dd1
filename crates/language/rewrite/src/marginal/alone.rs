//! The tables, sums and recovery of an integer whose elements are independent or form chains.

use stan_program::{Expr, Origin, Type};

use super::groups::Alone;
use super::library::Library;
use super::member::indexed;
use super::output::{Context, Parts};
use crate::draft::Draft;
use crate::print::comment_lines;
use crate::tree::counter;

pub fn parts(draft: &mut Draft, group: &Alone, chains: &Library, context: &Context) -> Parts {
    let locals = ["backward", "given_data", "drawn"].map(|role| {
        draft.fresh_name_for(group.latent().variable, &format!("{}_{role}", context.names))
    });
    // A counter without a name shows what a sum adds to it.
    let position = counter(draft.add("", Type::Int, Origin::Local));
    let shift = draft.text(&draft.sum(&[&position, &group.latent().lower], &[], -1));
    let mut unit = group.arrange(&group.member.counters(draft));
    let step = unit.split_off(group.units().len()).pop();
    let writer = Writer { draft, group, chains, context, unit };
    Parts {
        tables: writer.tables(comment_lines),
        bare_tables: writer.tables(|_| String::new()),
        sums: writer.sum(),
        recovery: writer.recovery(&locals, step, &shift),
        ..Parts::default()
    }
}

struct Writer<'a> {
    draft: &'a Draft<'a>,
    group: &'a Alone,
    chains: &'a Library,
    context: &'a Context<'a>,
    /// The counters over the independent units.
    unit: Vec<String>,
}

impl Writer<'_> {
    fn count(&self) -> String {
        self.draft.text(&self.group.latent().count(self.draft))
    }

    fn tables(&self, comment: impl Fn(&str) -> String) -> String {
        let (draft, group, name) = (self.draft, self.group, &self.context.names);
        let (sizes, count) = (group.arrange(&group.latent().sizes), self.count());
        let table = |variable, ty: &str, shape: &str| {
            let zeros = draft.filled(format!("rep_{ty}(0, {shape})"), &sizes);
            format!("{}{ty}[{shape}] {} = {zeros};\n", draft.array(&sizes), draft.name(variable))
        };
        let mut text =
            comment(&format!("The log probability that each value of {name} contributes."))
                + &table(group.table, "vector", &count);
        if let Some(chain) = &group.chain {
            text += &comment("The same for each step from the value before to this one.");
            text += &table(chain.table, "matrix", &format!("{count}, {count}"));
        }
        if let Some(thresholds) = group.thresholds {
            text += &comment(
                "What holds for every value from this one on, and for every value up to it.",
            );
            text += &(table(thresholds.from, "vector", &count)
                + &table(thresholds.until, "vector", &count));
        }
        text
    }

    fn for_each_unit(&self, body: String) -> String {
        let (draft, table) = (self.draft, self.draft.name(self.group.table));
        let gathered = self.group.thresholds.map_or(String::new(), |thresholds| {
            let (from, until) = (draft.name(thresholds.from), draft.name(thresholds.until));
            format!(
                "{table} += cumulative_sum({from}) + reverse(cumulative_sum(reverse({until})));\n"
            )
        });
        gathered + &draft.loops(&self.unit, &self.group.units(), body)
    }

    fn own_table(&self) -> String {
        indexed(self.draft.name(self.group.table), &self.unit)
    }

    /// For a chain: its length, its steps' table, and the call of the backward algorithm.
    fn chain_parts(&self) -> Option<(&Expr, String, String)> {
        let chain = self.group.chain.as_ref()?;
        let steps = indexed(self.draft.name(chain.table), &self.unit);
        let backward = format!("{}({}, {steps})", self.chains.name("backward"), self.own_table());
        Some((&self.group.latent().sizes[chain.axis], steps, backward))
    }

    fn sum(&self) -> String {
        let last = match self.chain_parts() {
            Some((.., backward)) => format!("{backward}[1]"),
            None => self.own_table(),
        };
        let check = self.context.choice.map_or(String::new(), |_| {
            let mut places: Vec<String> =
                self.unit.iter().map(|counter| format!("\", {counter}, \"")).collect();
            if let Some(chain) = self.group.chain.as_ref().filter(|_| !places.is_empty()) {
                places.insert(chain.axis, ":".to_owned());
            }
            let unit = indexed(&self.context.names, &places);
            let rejection = format!("reject(\"the model rules out every value of `{unit}`\")");
            format!("if (max({last}) == negative_infinity()) {rejection};\n")
        });
        self.for_each_unit(format!("{check}target += log_sum_exp({last});\n"))
    }

    /// `step` counts along a chain, and `shift` turns a place in a table into a value.
    fn recovery(&self, locals: &[String; 3], step: Option<String>, shift: &str) -> String {
        let (draft, member, count) = (self.draft, &self.group.member, self.count());
        let [backward, given, drawn] = locals;
        let place = self.context.log_lik.as_ref().map(|name| indexed(name, &self.unit));
        let log_lik = |last: &str| {
            place
                .as_ref()
                .map_or(String::new(), |place| format!("{place} = log_sum_exp({last});\n"))
        };
        let store = |given: &str, drawn: &str| {
            member.store(draft, given, &format!("{drawn}{shift}"))
                + &member.unused(draft, place.clone(), self.context.choice)
        };
        self.for_each_unit(match self.chain_parts().zip(step) {
            Some(((length, steps, backward_call), step)) => {
                let [smooth, draw] = ["probabilities", "rng"].map(|role| self.chains.name(role));
                let (end, length) = (draft.end_text(length), draft.text(length));
                format!(
                    "array[{length}] vector[{count}] {backward} = {backward_call};\n\
                     array[{length}] vector[{count}] {given} = {smooth}({backward}, {steps});\n\
                     array[{length}] int {drawn} = {draw}({backward}, {steps});\n\
                     {}for ({step} in 1:{end}) {{\n{}}}\n",
                    log_lik(&format!("{backward}[1]")),
                    store(&format!("{given}[{step}]"), &format!("{drawn}[{step}]")),
                )
            }
            None => {
                let table = self.own_table();
                format!(
                    "vector[{count}] {given} = softmax({table});\nint {drawn} = categorical_rng({given});\n{}{}",
                    log_lik(&table),
                    store(given, drawn)
                )
            }
        })
    }
}
