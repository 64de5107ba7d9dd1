//! Summing integer parameters out of a program.
//!
//! Every statement that uses a state stays where it is, inside a loop over the state's values, and
//! adds its term to a table of log probabilities instead of to `target`. The tables are summed at
//! the end of the model. Generated quantities build them again, to recover the states.

mod chain;
mod change_point;
mod counts;
mod extents;
mod groups;
mod intervals;
mod latent;
mod lifting;
mod limits;
mod output;
mod prepare;
mod ranges;
mod regions;
mod safe;
mod safe_calls;
mod tables;
mod terms;
mod transformed;
mod usage;

use stan_dataflow::Dependents;
use stan_diagnostics::{Edit, FileId, Sources};
use stan_program::{BlockKind, Program, VariableId};

use crate::Rewrite;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::print::{FileEdits, Printer, comment_lines};
use crate::slice::slice;
use crate::translation::Translation;
use crate::tree::Variables;
pub use counts::Count;
use extents::Extents;
use groups::Group;
use latent::{Latent, integer_parameters};
use safe_calls::SafeCalls;
use tables::{Lowering, Pass};
use transformed::Transformed;
pub use usage::PartlyUsed;

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Edit,
    Run,
    Probe,
}

/// A program with its integer parameters summed out, and what a run must look out for.
pub struct Sum {
    pub translation: Translation,
    pub counts: Vec<Count>,
    pub partly_used: Vec<PartlyUsed>,
}

struct Rewritten {
    edits: Vec<Edit>,
    counts: Vec<Count>,
    partly_used: Vec<PartlyUsed>,
}

/// Sums out every integer parameter of the program in `root`, which must have no other error.
/// There are no edits where it has none.
pub fn marginalize(program: &Program, sources: &Sources, root: FileId) -> Rewrite {
    let names: Vec<String> =
        integer_parameters(program).map(|id| format!("`{}`", program[id].name)).collect();
    let edits = if names.is_empty() {
        Ok(Vec::new())
    } else {
        rewrite(&mut Draft::new(program, sources), root, Purpose::Edit).map(|done| done.edits)
    };
    Rewrite { title: format!("Marginalise {}", names.join(" and ")), edits }
}

/// The same rewrite for a run. The program must have an integer parameter.
pub fn sum_out(program: &Program, sources: &Sources, root: FileId) -> Result<Sum, Refusal> {
    translate(program, sources, root, Purpose::Run)
}

/// A slower form of [`sum_out`] that answers questions about a run.
///
/// It rejects a point at the statement that leaves an integer no possible value. It also has one
/// more parameter, the last: at [`PartlyUsed::choice`] the unused elements of that integer take
/// their upper bound, and at its negative their lower bound.
pub fn probe(program: &Program, sources: &Sources, root: FileId) -> Result<Translation, Refusal> {
    Ok(translate(program, sources, root, Purpose::Probe)?.translation)
}

fn choice_of(state: VariableId) -> f64 {
    f64::from(state.0 + 1)
}

fn translate(
    program: &Program,
    sources: &Sources,
    root: FileId,
    purpose: Purpose,
) -> Result<Sum, Refusal> {
    let mut draft = Draft::new(program, sources);
    draft.is_translation = true;
    let Rewritten { edits, counts, partly_used } = rewrite(&mut draft, root, purpose)?;
    let mut translation = Translation::of_edits(root, edits, sources);
    translation.names = draft.own_names;
    Ok(Sum { translation, counts, partly_used })
}

fn rewrite(draft: &mut Draft, root: FileId, purpose: Purpose) -> Result<Rewritten, Refusal> {
    let file_edits = &mut FileEdits::new(draft, root)?;
    let states: Variables = integer_parameters(draft.program).collect();
    draft.states = states.clone();
    let (latents, limits) = Latent::all(draft)?;
    let first = draft.variable(latents[0].variable).span;
    let Some(model) = draft.block(BlockKind::Model) else {
        return Err(refusal(
            first,
            "there is no `model` block to sum over",
            "give the integer a distribution",
        ));
    };
    let transformed = Transformed::split(draft, &states)?;
    let transformed_limits = transformed.limits(draft);
    let has_limits = !transformed_limits.is_empty();
    let mut body = [
        transformed.as_locals(),
        limits,
        transformed_limits,
        prepare::by_index(draft, &model.body, &transformed.dependent),
    ]
    .concat();
    ranges::as_comparisons(draft, &mut body, &latents);
    let (body, footprints) = prepare::prepare(draft, &body, &states)
        .map_err(|refused| limits::blame_bound(draft, refused))?;
    let dependence = Dependents::of(&body, &states);
    let for_states =
        slice(&body, &Variables::new(), &|stmt| terms::decides_states(&dependence, stmt));
    terms::forbid_hidden_terms(draft, &for_states)?;
    terms::forbid_reading_target(&model.body)?;

    let mut groups = Group::all(draft, latents, &footprints, &body)?;
    let members = || groups.iter().flat_map(|group| &group.members);
    let counts = members()
        .filter_map(|member| Count::of(draft, &member.latent, &body, &member.probabilities))
        .collect();
    let partly_used = members()
        .filter(|member| member.used.is_some() && purpose == Purpose::Run)
        .map(|member| PartlyUsed::new(draft, member.latent.variable))
        .collect();
    let mut safe_calls = SafeCalls::new(draft, &dependence, &for_states)?;
    let extents = Extents::of(&body);
    let mut lower = |body, pass| {
        let lowering = Lowering { dependence: &dependence, extents: &extents, has_limits, pass };
        lowering.lower(draft, &mut groups, &mut safe_calls, body)
    };
    let pass = if purpose == Purpose::Probe { Pass::CheckedModel } else { Pass::Model };
    let (body, for_states) = (lower(body, pass)?, lower(for_states, Pass::Recovery)?);

    let mut functions = safe_calls.finish(draft, file_edits);
    let chain =
        groups.iter().any(|group| group.chain.is_some()).then(|| chain::Functions::new(draft));
    let definitions = chain.iter().flat_map(chain::Functions::definitions);
    functions.extend(definitions.map(|definition| draft.written_for(first, definition)));
    if !functions.is_empty() {
        let text = safe::avoiding_functions(draft, &functions.join("\n"))
            + if draft.program.functions.is_empty() { "" } else { "\n" };
        file_edits.add_functions(!draft.program.functions.is_empty(), &text).ok_or_else(|| {
            let help = "write `functions { }` in this file, with the `#include` inside it";
            refusal(
                first,
                "the `functions` block opens in another file, and the sum needs functions there",
                help,
            )
        })?;
    }

    let parts = output::Parts::new(draft, file_edits, &groups, chain.as_ref(), purpose);
    let statements = Printer::new(draft, model).rest(&body);
    file_edits.replace_block(model, &format!("{}\n{statements}\n{}", parts.tables, parts.sums));
    let again = comment_lines("The same terms as in the model.")
        + &parts.bare_tables
        + &Printer::new(draft, model).bare(&for_states);
    let moved = transformed.finish(draft, file_edits);
    let generated = format!("{}{{\n{again}\n{}}}\n{moved}", parts.declarations, parts.recovery);
    match draft.block(BlockKind::GeneratedQuantities) {
        Some(block) => file_edits.insert(block, None, &generated),
        None => file_edits.add_block_after(model, BlockKind::GeneratedQuantities, &generated),
    }
    Ok(Rewritten { edits: std::mem::take(&mut file_edits.edits), counts, partly_used })
}
