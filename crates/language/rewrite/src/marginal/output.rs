//! The text around the user's statements: the tables, their sums, and the states' recovery.

use stan_program::{BlockKind, Expr};

use super::Purpose;
use super::groups::Groups;
use super::library::Library;
use super::member::Member;
use super::{alone, network};
use crate::draft::Draft;
use crate::print::{FileEdits, comment_lines};

/// A run starts its search here.
const FIRST_CUTOFF: i32 = 8;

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

/// What the text for one group needs beside the group.
pub struct Context<'a> {
    /// The members' names, joined by "and".
    pub names: String,
    /// Absent where there are no independent units.
    pub log_lik: Option<String>,
    /// In a probe, the parameter that chooses the values of unused elements.
    pub choice: Option<&'a str>,
}

/// The declarations that the integers' bounds need, for `data` and for `transformed data`.
pub fn bounds(draft: &Draft, groups: &Groups, cutoffs: &[(String, i32)]) -> [String; 2] {
    let mut latents: Vec<_> = groups.members().map(|member| &member.latent).collect();
    latents.sort_by_key(|latent| latent.variable);
    let [mut data, mut transformed] = [String::new(), String::new()];
    for latent in latents {
        let (name, mut own) = (draft.name(latent.variable), String::new());
        if let Some(cutoff) = latent.cutoff.map(|cutoff| draft.name(cutoff)) {
            let meaning = comment_lines(&format!(
                "The sum over {name} ends here, which must be far above any plausible value."
            ));
            let found = cutoffs.iter().find(|(count, _)| count == name).map(|(_, value)| *value);
            match found.or(draft.is_translation.then_some(FIRST_CUTOFF)) {
                Some(value) => own += &format!("{meaning}int {cutoff} = {value};\n"),
                None => data += &format!("{meaning}int<lower=1> {cutoff};\n"),
            }
        }
        for (variable, value) in &latent.extremes {
            own += &format!("int {} = {};\n", draft.name(*variable), draft.text(value));
        }
        if !own.is_empty() {
            transformed += &draft.written_for(draft.variable(latent.variable).span, own);
        }
    }
    [data, transformed]
}

impl Parts {
    /// Also takes the integers out of `parameters`.
    pub fn new(
        draft: &mut Draft,
        file_edits: &mut FileEdits,
        groups: &Groups,
        chains: &Library,
        purpose: Purpose,
    ) -> Parts {
        let mut parts = Parts::default();
        let choice = (purpose == Purpose::Probe).then(|| draft.fresh_name("unused_choice"));
        if let Some((choice, block)) = choice.as_ref().zip(draft.block(BlockKind::Parameters)) {
            let brace = usize::from(block.span.range.end()) - 1;
            file_edits.replace(brace..brace, format!("real {choice};"));
        }
        type Write<'w> = Box<dyn Fn(&mut Draft, &Context) -> Parts + 'w>;
        let mut all: Vec<(&[Member], Vec<Expr>, Write)> = Vec::new();
        for group in &groups.alone {
            let write: Write = Box::new(|draft, it| alone::parts(draft, group, chains, it));
            all.push((std::slice::from_ref(&group.member), group.units(), write));
        }
        for group in &groups.networks {
            let write: Write = Box::new(|draft, it| network::parts(draft, group, it));
            all.push((&group.members, group.units(), write));
        }
        all.sort_by_key(|(members, ..)| members[0].latent.variable);
        let with_units = all.iter().filter(|(_, units, _)| !units.is_empty()).count();
        for (members, units, write) in all {
            let names: Vec<&str> =
                members.iter().map(|it| draft.name(it.latent.variable)).collect();
            let (joined, names) = (names.join("_"), names.join(" and "));
            let is_only = with_units == 1 && !draft.is_taken("log_lik");
            let wanted = if is_only { "log_lik".to_owned() } else { format!("{joined}_log_lik") };
            let log_lik = (!units.is_empty()).then(|| draft.fresh_name(&wanted));
            let context = Context { names, log_lik, choice: choice.as_deref() };
            let mut own = write(draft, &context);
            if let Context { names, log_lik: Some(log_lik), .. } = &context {
                let meaning = format!("The log likelihood of each unit, with {names} summed out.");
                own.declarations += &comment_lines(&meaning);
                own.declarations += &format!("{}real {log_lik};\n", draft.array(&units));
            }
            for member in members {
                own.bare_tables += &member.flags(draft);
                own.declarations += &member.declarations(draft, file_edits);
            }
            own.sums.insert_str(0, &comment_lines(&format!("Sum over {}.", context.names)));
            let span = draft.variable(members[0].latent.variable).span;
            parts.tables += &draft.written_for(span, own.tables);
            parts.bare_tables += &draft.written_for(span, own.bare_tables);
            parts.sums += &draft.written_for(span, own.sums);
            parts.declarations += &draft.written_for(span, own.declarations);
            parts.recovery += &draft.written_for(span, own.recovery);
        }
        parts
    }
}
