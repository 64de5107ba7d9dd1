//! The text around the user's statements: the tables, their sums, and the states' recovery.

use stan_program::{BlockKind, Constraint, Expr, Origin, SizedType, Stmt, Type};

use super::Purpose;
use super::chain::Functions;
use super::groups::{Group, Member};
use super::latent::Latent;
use crate::draft::Draft;
use crate::print::{FileEdits, comment_lines};
use crate::tree::{counter, declared_by, integer};

#[derive(Default)]
pub struct Parts {
    /// For the top of the model.
    pub tables: String,
    pub bare_tables: String,
    /// For the end of the model.
    pub sums: String,
    /// The new generated quantities, and the statements that set them.
    pub declarations: String,
    pub recovery: String,
}

impl Parts {
    /// Also takes the integers out of `parameters`.
    pub fn new(
        draft: &mut Draft,
        file_edits: &mut FileEdits,
        groups: &[Group],
        chain: Option<&Functions>,
        purpose: Purpose,
    ) -> Parts {
        let mut parts = Parts::default();
        let choice = (purpose == Purpose::Probe).then(|| draft.fresh_name("unused_choice"));
        if let Some((choice, block)) = choice.as_ref().zip(draft.block(BlockKind::Parameters)) {
            let brace = usize::from(block.span.range.end()) - 1;
            file_edits.replace(brace..brace, format!("real {choice};"));
        }
        let with_units = groups.iter().filter(|group| units(group) > 0).count();
        for group in groups {
            let log_lik =
                (units(group) > 0).then(|| match with_units == 1 && !draft.is_taken("log_lik") {
                    true => draft.fresh_name("log_lik"),
                    false => draft.fresh_name(&format!("{}_log_lik", group.name)),
                });
            let [forward, given, drawn] = ["forward", "given_data", "drawn"]
                .map(|role| draft.fresh_name_for(group.first(), &format!("{}_{role}", group.name)));
            let counters = draft.outer_counters().take(group.sizes().len()).collect();
            let position = draft.add("", Type::Int, Origin::Local);
            let chain = chain.filter(|_| group.chain.is_some());
            let writer = Writer {
                draft,
                group,
                chain,
                counters,
                log_lik,
                choice: choice.as_deref(),
                forward,
                given,
                drawn,
                position: counter(position),
            };
            let own = |text| draft.written_for(draft.variable(group.first()).span, text);
            parts.tables += &own(writer.tables(comment_lines));
            parts.bare_tables += &own(writer.tables(|_| String::new()) + &writer.flags());
            parts.sums += &own(writer.sum());
            parts.declarations += &own(writer.declarations(file_edits));
            parts.recovery += &own(writer.recovery());
        }
        parts
    }
}

/// The number of dimensions over independent units.
fn units(group: &Group) -> usize {
    group.sizes().len() - usize::from(group.chain.is_some())
}

fn indexed(name: &str, indices: &[String]) -> String {
    if indices.is_empty() { name.to_owned() } else { format!("{name}[{}]", indices.join(", ")) }
}

struct Writer<'a> {
    draft: &'a Draft<'a>,
    group: &'a Group,
    chain: Option<&'a Functions>,
    /// For each of the states' dimensions.
    counters: Vec<String>,
    log_lik: Option<String>,
    /// In a probe, the parameter that chooses the values of unused elements.
    choice: Option<&'a str>,
    forward: String,
    given: String,
    drawn: String,
    /// A counter without a name, to see what a sum adds to it.
    position: Expr,
}

impl Writer<'_> {
    fn array(&self, sizes: &[Expr]) -> String {
        if sizes.is_empty() { String::new() } else { format!("array[{}] ", self.draft.list(sizes)) }
    }

    fn repeated(&self, value: String, sizes: &[Expr]) -> String {
        // `rep_array` adds at most three dimensions.
        let repeat = |inner, sizes| format!("rep_array({inner}, {})", self.draft.list(sizes));
        sizes.rchunks(3).fold(value, repeat)
    }

    fn member_names(&self) -> String {
        self.group
            .members
            .iter()
            .map(|member| self.draft.name(member.latent.variable))
            .collect::<Vec<_>>()
            .join(" and ")
    }

    fn tables(&self, comment: impl Fn(&str) -> String) -> String {
        let (draft, group, names) = (self.draft, self.group, self.member_names());
        let (sizes, count) = (group.arrange(group.sizes()), draft.text(&group.count(draft)));
        let table = |variable, ty: &str, shape: &str| {
            let zeros = self.repeated(format!("rep_{ty}(0, {shape})"), &sizes);
            format!("{}{ty}[{shape}] {} = {zeros};\n", self.array(&sizes), draft.name(variable))
        };
        let mut text =
            comment(&format!("The log probability that each value of {names} contributes."))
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

    fn flags(&self) -> String {
        let (draft, sizes) = (self.draft, self.group.sizes());
        let declare = |member: &Member| {
            let (name, flags) = (draft.name(member.latent.variable), draft.name(member.used?));
            let zeros = self.repeated("0".to_owned(), sizes);
            let comment = comment_lines(&format!("1 where some statement uses {name}."));
            Some(format!("{comment}{}int {flags} = {zeros};\n", self.array(sizes)))
        };
        self.group.members.iter().filter_map(declare).collect()
    }

    fn unit(&self) -> Vec<String> {
        self.group.arrange(&self.counters)[..units(self.group)].to_vec()
    }

    fn for_each_unit(&self, body: String) -> String {
        let (draft, table) = (self.draft, self.draft.name(self.group.table));
        let gathered = self.group.thresholds.map_or(String::new(), |thresholds| {
            let (from, until) = (draft.name(thresholds.from), draft.name(thresholds.until));
            format!(
                "{table} += cumulative_sum({from}) + reverse(cumulative_sum(reverse({until})));\n"
            )
        });
        let loops = self.unit().into_iter().zip(self.group.arrange(self.group.sizes())).rev();
        gathered
            + &loops.fold(body, |inner, (counter, size)| {
                format!("for ({counter} in 1:{}) {{\n{inner}}}\n", draft.end_text(&size))
            })
    }

    /// For a chain: its length, its steps' table, and the call of the forward algorithm.
    fn chain_parts(&self) -> Option<(&Expr, String, String)> {
        let (chain, unit) = (self.group.chain.as_ref()?, self.unit());
        let [table, steps] =
            [self.group.table, chain.table].map(|table| indexed(self.draft.name(table), &unit));
        let forward = format!("{}({table}, {steps})", self.chain?.forward);
        Some((&self.group.sizes()[chain.axis], steps, forward))
    }

    fn sum(&self) -> String {
        let last = match self.chain_parts() {
            Some((length, _, forward)) => format!("{forward}[{}]", self.draft.text(length)),
            None => indexed(self.draft.name(self.group.table), &self.unit()),
        };
        let check = self.choice.map_or(String::new(), |_| {
            let mut places: Vec<String> =
                self.unit().iter().map(|counter| format!("\", {counter}, \"")).collect();
            if let Some(chain) = self.group.chain.as_ref().filter(|_| !places.is_empty()) {
                places.insert(chain.axis, ":".to_owned());
            }
            let unit = indexed(self.draft.name(self.group.first()), &places);
            let rejection = format!("reject(\"the model rules out every value of `{unit}`\")");
            format!("if (max({last}) == negative_infinity()) {rejection};\n")
        });
        comment_lines(&format!("Sum over {}.", self.member_names()))
            + &self.for_each_unit(format!("{check}target += log_sum_exp({last});\n"))
    }

    fn declarations(&self, file_edits: &mut FileEdits) -> String {
        let (draft, group) = (self.draft, self.group);
        let mut text = self.log_lik.as_ref().map_or(String::new(), |name| {
            let sizes = &group.arrange(group.sizes())[..units(group)];
            comment_lines(&format!(
                "The log likelihood of each unit, with {} summed out.",
                self.member_names()
            )) + &format!("{}real {name};\n", self.array(sizes))
        });
        for Member { latent, probabilities, .. } in &group.members {
            let (name, array) = (draft.name(latent.variable), self.array(&latent.sizes));
            let [lower, upper, count] =
                [&latent.lower, &latent.upper, &latent.count(draft)].map(|end| draft.text(end));
            let (meaning, ty) = match latent.is_binary(draft) {
                true => (format!("that {name} is 1"), "real".to_owned()),
                false => (
                    format!("of each value of {name}, from {lower} to {upper}"),
                    format!("vector[{count}]"),
                ),
            };
            text += &comment_lines(&format!(
                "The posterior probability {meaning}, and a draw of {name}."
            ));
            let both = format!(
                "{array}{ty} {probabilities};\n{}",
                self.move_declaration(file_edits, latent)
            );
            text += &draft.written_for(draft.variable(latent.variable).span, both);
        }
        text
    }

    fn move_declaration(&self, file_edits: &mut FileEdits, latent: &Latent) -> String {
        let block = self.draft.block(BlockKind::Parameters).expect("a state is a parameter");
        let parameters = &block.body;
        let declares = |stmt: &&Stmt| declared_by(stmt) == Some(latent.variable);
        let stmt = parameters.iter().find(declares).expect("a state is a parameter");
        // All the variables of `int a, b;` are states, and the first takes the text away.
        let is_first = parameters
            .iter()
            .find(|other| other.span == stmt.span)
            .is_some_and(|first| declares(&first));
        let (above, beside) = if is_first {
            file_edits.take_declaration(block, stmt.span)
        } else {
            Default::default()
        };
        let [lower, upper] = [&latent.lower, &latent.upper].map(|end| Some(Box::new(end.clone())));
        let ty = self.draft.type_text(&SizedType::Int(Constraint::Bounds { lower, upper }));
        format!(
            "{above}{}{ty} {}; {beside}\n",
            self.array(&latent.sizes),
            self.draft.name(latent.variable)
        )
    }

    fn recovery(&self) -> String {
        let (draft, unit, Writer { forward, given, drawn, .. }) = (self.draft, self.unit(), self);
        let count = draft.text(&self.group.count(draft));
        let log_lik = |last: &str| {
            self.log_lik.as_ref().map_or(String::new(), |name| {
                format!("{} = log_sum_exp({last});\n", indexed(name, &unit))
            })
        };
        self.for_each_unit(match self.chain_parts().zip(self.chain) {
            Some(((length, steps, forward_call), Functions { smooth, draw, .. })) => {
                let step = self.group.arrange(&self.counters).pop().unwrap_or_default();
                let (end, length) = (draft.end_text(length), draft.text(length));
                format!(
                    "array[{length}] vector[{count}] {forward} = {forward_call};\n\
                     array[{length}] vector[{count}] {given} = {smooth}({forward}, {steps});\n\
                     array[{length}] int {drawn} = {draw}({forward}, {steps});\n\
                     {}for ({step} in 1:{end}) {{\n{}}}\n",
                    log_lik(&format!("{forward}[{length}]")),
                    self.store(&format!("{given}[{step}]"), &format!("{drawn}[{step}]")) + &self.unused(),
                )
            }
            None => {
                let table = indexed(draft.name(self.group.table), &unit);
                format!(
                    "vector[{count}] {given} = softmax({table});\nint {drawn} = categorical_rng({given});\n{}{}",
                    log_lik(&table),
                    self.store(given, drawn) + &self.unused()
                )
            }
        })
    }

    /// Takes back what the sum over one element added, if no statement uses it.
    fn unused(&self) -> String {
        let (draft, mut text) = (self.draft, String::new());
        for Member { latent, used, .. } in &self.group.members {
            let Some(used) = used.map(|flags| indexed(draft.name(flags), &self.counters)) else {
                continue;
            };
            let [lower, upper] =
                [(0, &latent.lower), (1, &latent.upper)].map(|(side, furthest)| {
                    match &latent.bounds[side] {
                        bound if bound.ty.is_scalar() || !draft.is_fixed(bound) => {
                            draft.end_text(furthest)
                        }
                        bounds => indexed(&format!("({})", draft.text(bounds)), &self.counters),
                    }
                });
            if let Some(log_lik) = &self.log_lik {
                let count = match latent.bounds.iter().all(|bound| bound.ty.is_scalar()) {
                    true => draft.text(&latent.count(draft)),
                    false => format!("{upper} - ({lower}) + 1"),
                };
                text += &comment_lines("An element that no statement uses adds nothing.");
                text +=
                    &format!("if (!{used}) {} -= log({count});\n", indexed(log_lik, &self.unit()));
            }
            if let Some(choice) = self.choice {
                let state = indexed(draft.name(latent.variable), &self.counters);
                let number = super::choice_of(latent.variable);
                text += &format!(
                    "if (!{used} && abs({choice}) == {number}) {state} = {choice} < 0 ? {lower} : {upper};\n"
                );
            }
        }
        text
    }

    /// Sets one element's outputs from the probabilities of its states, and the place of its draw.
    fn store(&self, given: &str, drawn: &str) -> String {
        let (draft, members) = (self.draft, &self.group.members);
        let state = |member: &Member| indexed(draft.name(member.latent.variable), &self.counters);
        if let [member] = &members[..] {
            let shift = draft.text(&draft.sum(&[&self.position, &member.latent.lower], &[], -1));
            let which = if member.latent.is_binary(draft) { "[2]" } else { "" };
            return format!(
                "{} = {given}{which};\n{} = {drawn}{shift};\n",
                indexed(&member.probabilities, &self.counters),
                state(member)
            );
        }
        let joint = draft.text(&self.group.position(draft, |member| member.current));
        let (mut zeros, mut additions, mut draws) = (String::new(), String::new(), String::new());
        for member in members {
            let (latent, value, own) = (
                &member.latent,
                draft.name(member.current),
                indexed(&member.probabilities, &self.counters),
            );
            if latent.is_binary(draft) {
                zeros += &format!("{own} = 0;\n");
                additions += &format!("{own} += {value} * {given}[{joint}];\n");
            } else {
                let place =
                    draft.sum(&[&counter(member.current), &integer(1)], &[&latent.lower], 0);
                zeros += &format!("{own} = rep_vector(0, {});\n", draft.text(&latent.count(draft)));
                additions += &format!("{own}[{}] += {given}[{joint}];\n", draft.text(&place));
            }
            draws += &format!("{} = {value};\n", state(member));
        }
        zeros
            + &members.iter().rev().fold(
                format!("{additions}if ({drawn} == {joint}) {{\n{draws}}}\n"),
                |inner, member| {
                    let [lower, upper] =
                        [&member.latent.lower, &member.latent.upper].map(|end| draft.end_text(end));
                    format!(
                        "for ({} in {lower}:{upper}) {{\n{inner}}}\n",
                        draft.name(member.current)
                    )
                },
            )
    }
}
