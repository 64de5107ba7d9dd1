//! What every integer parameter gets, however it is summed out: a draw, and its probabilities.

use stan_program::{BlockKind, Constraint, Expr, SizedType, Stmt, Type, VariableId};

use super::latent::Latent;
use super::usage::is_evidently_all_used;
use crate::draft::Draft;
use crate::print::{FileEdits, comment_lines};
use crate::tree::declared_by;

pub struct Member {
    pub latent: Latent,
    /// For each element, 1 if the model uses it. Absent where it evidently uses all.
    pub used: Option<VariableId>,
    /// The generated quantity with the probabilities of its values, or of its cut-off if it has one.
    pub probabilities: String,
}

pub fn indexed(name: &str, indices: &[String]) -> String {
    if indices.is_empty() { name.to_owned() } else { format!("{name}[{}]", indices.join(", ")) }
}

impl Draft<'_> {
    /// What stands before the type of the elements, in a declaration.
    pub fn array(&self, sizes: &[Expr]) -> String {
        if sizes.is_empty() { String::new() } else { format!("array[{}] ", self.list(sizes)) }
    }

    pub fn filled(&self, value: String, sizes: &[Expr]) -> String {
        // `rep_array` adds at most three dimensions.
        let repeat = |inner, sizes| format!("rep_array({inner}, {})", self.list(sizes));
        sizes.rchunks(3).fold(value, repeat)
    }

    pub fn loops(&self, counters: &[String], sizes: &[Expr], body: String) -> String {
        counters.iter().zip(sizes).rev().fold(body, |inner, (counter, size)| {
            format!("for ({counter} in 1:{}) {{\n{inner}}}\n", self.end_text(size))
        })
    }
}

impl Member {
    pub fn new(draft: &mut Draft, latent: Latent, body: &[Stmt]) -> Member {
        let (variable, name) = (latent.variable, draft.name(latent.variable).to_owned());
        let flags = Type::Int.array_of(latent.sizes.len());
        let used = (!is_evidently_all_used(draft, &latent, body))
            .then(|| draft.add_for(variable, &format!("{name}_used"), flags));
        let role = if latent.cutoff.is_some() { "at_cutoff" } else { "prob" };
        Member { latent, used, probabilities: draft.fresh_name(&format!("{name}_{role}")) }
    }

    /// A counter's name for each dimension.
    pub fn counters(&self, draft: &Draft) -> Vec<String> {
        draft.outer_counters().take(self.latent.sizes.len()).collect()
    }

    /// The least and the greatest value of the element that the counters name.
    pub fn ends(&self, draft: &Draft) -> [String; 2] {
        let Latent { lower, upper, bounds, .. } = &self.latent;
        [(&bounds[0], lower), (&bounds[1], upper)].map(|(bound, furthest)| {
            match bound.ty.is_scalar() || !draft.is_fixed(bound) {
                true => draft.end_text(furthest),
                false => indexed(&draft.primary_text(bound), &self.counters(draft)),
            }
        })
    }

    /// The number of values of that element.
    pub fn own_count(&self, draft: &Draft) -> String {
        let [lower, upper] = self.ends(draft);
        match self.latent.bounds.iter().all(|bound| bound.ty.is_scalar()) {
            true => draft.text(&self.latent.count(draft)),
            false => format!("{upper} - ({lower}) + 1"),
        }
    }

    pub fn flags(&self, draft: &Draft) -> String {
        self.used.map_or(String::new(), |flags| {
            let (name, sizes) = (draft.name(self.latent.variable), &self.latent.sizes);
            let (array, zeros) = (draft.array(sizes), draft.filled("0".to_owned(), sizes));
            comment_lines(&format!("1 where some statement uses {name}."))
                + &format!("{array}int {} = {zeros};\n", draft.name(flags))
        })
    }

    /// The generated quantities. It also takes the integer out of `parameters`.
    pub fn declarations(&self, draft: &Draft, file_edits: &mut FileEdits) -> String {
        let Member { latent, probabilities, .. } = self;
        let (name, array) = (draft.name(latent.variable), draft.array(&latent.sizes));
        let [lower, upper, count] =
            [&latent.lower, &latent.upper, &latent.count(draft)].map(|end| draft.text(end));
        let (meaning, declaration) = if latent.cutoff.is_some() {
            let meaning =
                "of the cut-off against the likeliest value, whose mean should be below 0.001";
            (meaning.to_owned(), format!("real {probabilities} = 0;"))
        } else if latent.is_binary(draft) {
            (format!("that {name} is 1"), format!("{array}real {probabilities};"))
        } else {
            (
                format!("of each value of {name}, from {lower} to {upper}"),
                format!("{array}vector[{count}] {probabilities};"),
            )
        };
        let both = format!("{declaration}\n{}", self.move_declaration(draft, file_edits));
        comment_lines(&format!("The posterior probability {meaning}, and a draw of {name}."))
            + &draft.written_for(draft.variable(latent.variable).span, both)
    }

    fn move_declaration(&self, draft: &Draft, file_edits: &mut FileEdits) -> String {
        let latent = &self.latent;
        let block = draft.block(BlockKind::Parameters).expect("a state is a parameter");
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
        let ty = draft.type_text(&SizedType::Int(Constraint::Bounds { lower, upper }));
        let (array, name) = (draft.array(&latent.sizes), draft.name(latent.variable));
        format!("{above}{array}{ty} {name}; {beside}\n")
    }

    /// Sets one element's outputs from the probabilities of all the integer's values, and its draw.
    pub fn store(&self, draft: &Draft, given: &str, value: &str) -> String {
        let (Member { latent, probabilities, .. }, counters) = (self, self.counters(draft));
        let chances = if latent.cutoff.is_some() {
            let last = draft.text(&latent.count(draft));
            format!("{probabilities} = fmax({probabilities}, {given}[{last}] / max({given}))")
        } else {
            let which = if latent.is_binary(draft) { "[2]" } else { "" };
            format!("{} = {given}{which}", indexed(probabilities, &counters))
        };
        format!("{chances};\n{} = {value};\n", indexed(draft.name(latent.variable), &counters))
    }

    /// Takes what the sum over one element added back out of `log_lik`, if no statement uses it.
    /// In a probe, `choice` is the parameter that chooses the values of such elements.
    pub fn unused(&self, draft: &Draft, log_lik: Option<String>, choice: Option<&str>) -> String {
        let (counters, mut text) = (self.counters(draft), String::new());
        let Some(used) = self.used.map(|flags| indexed(draft.name(flags), &counters)) else {
            return text;
        };
        if let Some(log_lik) = log_lik {
            text += &comment_lines("An element that no statement uses adds nothing.");
            text += &format!("if (!{used}) {log_lik} -= log({});\n", self.own_count(draft));
        }
        if let Some(choice) = choice {
            let state = indexed(draft.name(self.latent.variable), &counters);
            let (number, [lower, upper]) =
                (super::choice_of(self.latent.variable), self.ends(draft));
            text += &format!(
                "if (!{used} && abs({choice}) == {number}) {state} = {choice} < 0 ? {lower} : {upper};\n"
            );
        }
        text
    }
}
