//! The Stan around a network's terms: its plan, its sum, and the recovery of its states.

use stan_diagnostics::Span;
use stan_program::{BinaryOp, Block, Expr, Stmt, Type};

use super::Network;
use crate::codes::Refusal;
use crate::draft::Draft;
use crate::marginal::library::MOST_CELLS;
use crate::marginal::member::{Member, indexed};
use crate::marginal::output::{Context, Parts};
use crate::marginal::regions::Regions;
use crate::print::{Printer, comment_lines};
use crate::tree::*;

impl Network {
    /// The number of elements, with the one that stands for none.
    fn size(&self, draft: &Draft) -> String {
        let times = |left, right| binary(BinaryOp::Multiply, left, right, Type::Int);
        let sizes = self.members.iter().map(|member| member.latent.sizes.iter().cloned());
        let each: Vec<Expr> = sizes.map(|it| it.reduce(times).unwrap_or(integer(1))).collect();
        draft.text(&draft.sum(&each.iter().collect::<Vec<_>>(), &[], 1))
    }

    /// For `transformed data`.
    pub fn planning(
        &self,
        draft: &mut Draft,
        regions: &Regions,
        model: &Block,
        body: &[Stmt],
    ) -> Result<String, Refusal> {
        let found = self.scopes(draft, regions, body)?;
        let first = self.members[0].latent.variable;
        let [terms, next] = ["terms", "numbered"]
            .map(|role| draft.fresh_name_for(first, &format!("{}_{role}", self.name)));
        let [least, count, scopes, plan, term] =
            [self.least, self.count, self.scopes, self.plan, self.term].map(|id| draft.name(id));
        let size = self.size(draft);
        let mut text = comment_lines(
            "A number for each element of the integers, with its least value and its number of values.",
        ) + &format!(
            "array[{size}] int {least} = rep_array(0, {size});\n\
             array[{size}] int {count} = rep_array(1, {size});\nint {next} = 1;\n"
        );
        for (member, &numbers) in self.members.iter().zip(&self.numbers) {
            let (numbers, sizes) = (draft.name(numbers), &member.latent.sizes);
            let (counters, [lower, _]) = (member.counters(draft), member.ends(draft));
            let each = format!(
                "{next} += 1;\n{} = {next};\n{least}[{next}] = {lower};\n{count}[{next}] = {};\n",
                indexed(numbers, &counters),
                member.own_count(draft)
            );
            let own = format!("{}int {numbers};\n", draft.array(sizes))
                + &draft.loops(&counters, sizes, each);
            text += &draft.written_for(draft.variable(member.latent.variable).span, own);
        }
        let [counting, listing] =
            [&found.counting, &found.listing].map(|it| Printer::new(draft, model).bare(it));
        text +=
            &comment_lines("The model's terms are counted, and the elements in each are listed.");
        text += &format!(
            "int {terms};\n{{\nint {term} = 0;\n{counting}{terms} = {term};\n}}\n\
             array[{terms}, 29] int {scopes};\n{{\nint {term} = 0;\n{listing}}}\n\
             array[{terms} + size({count}), 29] int {plan} = {}({scopes}, {count});\n",
            self.library.name("plan")
        );
        text += &self.size_checks(draft, &found.origins);
        Ok(draft.written_for(draft.variable(first).span, text))
    }

    /// The plan's last cell, or what stands in its place.
    fn last_cell(&self, draft: &Draft) -> String {
        format!("{0}[size({0}), 2]", draft.name(self.plan))
    }

    /// A run blames the statement.
    fn size_checks(&self, draft: &Draft, origins: &[Span]) -> String {
        let names = self.members.iter().map(|it| format!("`{}`", draft.name(it.latent.variable)));
        let (names, last) = (names.collect::<Vec<_>>().join(" and "), self.last_cell(draft));
        let failure = |subject: &str| {
            format!(
                "fatal_error(\"{subject} so many elements of {names} together that the sum over \
                 them would take more than {MOST_CELLS} steps\");\n"
            )
        };
        if !draft.is_translation {
            return format!("if ({last} < 0) {}", failure("the model ties"));
        }
        let check = |(&origin, number): (&Span, i32)| {
            draft.written_for(origin, format!("if ({last} == -{number}) {}", failure("this ties")))
        };
        origins.iter().zip(1..).map(check).collect()
    }

    /// The sum of `totals` over the elements of the unit that the counters name.
    fn unit_total(&self, draft: &Draft, totals: &str, counters: &[String]) -> String {
        let own = |(position, member): (usize, &Member)| {
            let mut indices = vec![":".to_owned(); member.latent.sizes.len()];
            for (axes, counter) in self.unit_axes.iter().zip(counters) {
                indices[axes[position]].clone_from(counter);
            }
            let numbers = indexed(draft.name(self.numbers[position]), &indices);
            match indices.len() - counters.len() {
                0 => format!("{totals}[{numbers}]"),
                1 => format!("sum({totals}[{numbers}])"),
                _ => format!("sum({totals}[to_array_1d({numbers})])"),
            }
        };
        self.members.iter().enumerate().map(own).collect::<Vec<_>>().join(" + ")
    }
}

pub fn parts(draft: &mut Draft, network: &Network, context: &Context) -> Parts {
    let [totals, given] = ["total", "given_data"].map(|role| {
        let first = network.members[0].latent.variable;
        draft.fresh_name_for(first, &format!("{}_{role}", network.name))
    });
    let draft = &*draft;
    let [least, count, value, plan, table, term] =
        [network.least, network.count, network.value, network.plan, network.table, network.term]
            .map(|id| draft.name(id));
    let element = draft.name(network.element);
    let (function, cells) = (|role| network.library.name(role), network.last_cell(draft));
    let bare_tables = format!(
        "vector[{cells}] {table} = rep_vector(0, {cells});\n\
         array[size({count})] int {value} = rep_array(-1, size({count}));\n\
         for ({element} in 1:size({count})) {value}[{element}] += {least}[{element}] + {count}[{element}];\n\
         int {term} = 0;\n"
    );
    let meaning = format!(
        "For each term, the log probability of each combination of the values of {} in it.",
        context.names
    );
    let elimination = format!("{table} = {}({table}, {plan}, {count});\n", function("eliminate"));
    let summed = format!(
        "vector[size({count})] {totals} = {}({table}, {plan}, {count});\n",
        function("totals")
    );
    let sizes = network.units();
    let unit: Vec<String> = draft.outer_counters().take(sizes.len()).collect();
    let for_each_unit = |start: &str| {
        let total = network.unit_total(draft, &totals, &unit);
        draft.loops(&unit, &sizes, format!("{start} {total};\n"))
    };

    let mut sums = format!("{elimination}{summed}");
    if context.choice.is_some() {
        sums += &format!(
            "if (min({totals}) == negative_infinity()) \
             reject(\"the model rules out every combination of the values of `{}`\");\n",
            context.names.replace(" and ", "` and `")
        );
    }
    sums += &match sizes.is_empty() {
        true => format!("target += {totals};\n"),
        false => format!("target += {totals}[1];\n{}", for_each_unit("target +=")),
    };

    let counts = network.members.iter().map(|member| member.latent.count(draft));
    let length = format!("max({{{}}})", draft.list(&counts.collect::<Vec<_>>()));
    let mut recovery = format!(
        "{elimination}array[size({count})] vector[{length}] {given} = \
         {}({table}, {plan}, {count}, {length});\n{value} = {}({table}, {plan}, {least}, {count});\n",
        function("probabilities"),
        function("rng")
    );
    if let Some(log_lik) = &context.log_lik {
        recovery += &(summed + &for_each_unit(&format!("{} =", indexed(log_lik, &unit))));
    }
    for (position, member) in network.members.iter().enumerate() {
        let (latent, counters) = (&member.latent, member.counters(draft));
        let number = indexed(draft.name(network.numbers[position]), &counters);
        let mut own = format!("{given}[{number}]");
        if !latent.bounds[0].ty.is_scalar() {
            let below = format!("{least}[{number}] - ({})", draft.text(&latent.lower));
            own = format!("append_row(rep_vector(0, {below}), {own})");
        }
        if !latent.is_binary(draft) {
            own = format!("head({own}, {})", draft.text(&latent.count(draft)));
        }
        let unit: Vec<String> =
            network.unit_axes.iter().map(|axes| counters[axes[position]].clone()).collect();
        let log_lik = context.log_lik.as_ref().map(|name| indexed(name, &unit));
        let each = member.store(draft, &own, &format!("{value}[{number}]"))
            + &member.unused(draft, log_lik, context.choice);
        recovery += &draft.loops(&counters, &latent.sizes, each);
    }
    let tables = comment_lines(&meaning) + &bare_tables;
    Parts { tables, bare_tables, sums, recovery, ..Parts::default() }
}
