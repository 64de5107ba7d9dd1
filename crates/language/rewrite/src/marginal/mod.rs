//! Summing integer parameters out of a program.
//!
//! Every statement that uses a state stays where it is, inside a loop over the state's values, and
//! adds its term to a table of log probabilities instead of to `target`. The tables are summed at
//! the end of the model. Generated quantities build them again, to recover the states.

mod alone;
mod change_point;
mod counts;
mod extents;
mod groups;
mod intervals;
mod latent;
mod library;
mod lifting;
mod limits;
mod member;
mod network;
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
mod zeros;

use stan_diagnostics::{Edit, FileId, Sources};
use stan_program::{BlockKind, Program, VariableId};

use crate::Rewrite;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::print::{FileEdits, Printer, comment_lines};
use crate::slice::slice;
use crate::translation::Translation;
use crate::tree::Variables;
pub use counts::{Count, Endless};
use groups::Groups;
use latent::{Latent, integer_parameters};
use library::Library;
use regions::Regions;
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
    pub endless: Vec<Endless>,
    pub partly_used: Vec<PartlyUsed>,
}

struct Rewritten {
    edits: Vec<Edit>,
    has_network: bool,
    counts: Vec<Count>,
    endless: Vec<Endless>,
    partly_used: Vec<PartlyUsed>,
}

/// Sums out every integer parameter of the program in `root`, which must have no other error.
/// There are no edits where it has none. The cut-off of a count with no upper bound becomes data.
pub fn marginalize(program: &Program, sources: &Sources, root: FileId) -> Rewrite {
    marginalize_up_to(program, sources, root, &[])
}

/// The same, with constants for the cut-offs of the counts that are named.
pub fn marginalize_up_to(
    program: &Program,
    sources: &Sources,
    root: FileId,
    cutoffs: &[(String, i32)],
) -> Rewrite {
    let names: Vec<String> =
        integer_parameters(program).map(|id| format!("`{}`", program[id].name)).collect();
    let edits = if names.is_empty() {
        Ok(Vec::new())
    } else {
        rewrite(&mut Draft::new(program, sources), root, Purpose::Edit, cutoffs)
            .map(|done| done.edits)
    };
    Rewrite { title: format!("Marginalise {}", names.join(" and ")), edits }
}

/// Whether the data decide a cut-off, or how large the sum is.
pub fn needs_data(program: &Program, sources: &Sources, root: FileId) -> bool {
    let rewritten = || rewrite(&mut Draft::new(program, sources), root, Purpose::Edit, &[]);
    integer_parameters(program).next().is_some()
        && rewritten().is_ok_and(|done| done.has_network || !done.endless.is_empty())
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
    let Rewritten { edits, counts, endless, partly_used, .. } =
        rewrite(&mut draft, root, purpose, &[])?;
    let mut translation = Translation::of_edits(root, edits, sources);
    translation.names = draft.own_names;
    Ok(Sum { translation, counts, endless, partly_used })
}

fn rewrite(
    draft: &mut Draft,
    root: FileId,
    purpose: Purpose,
    cutoffs: &[(String, i32)],
) -> Result<Rewritten, Refusal> {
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
    let regions = Regions::of(&body, &states);
    let dependence = &regions.dependence;
    let for_states =
        slice(&body, &Variables::new(), &|stmt| terms::decides_states(dependence, stmt));
    terms::forbid_hidden_terms(draft, &for_states)?;
    terms::forbid_reading_target(&model.body)?;

    let mut groups = Groups::new(draft, latents, &footprints, &body);
    let counts = (groups.members())
        .filter_map(|member| Count::of(draft, &member.latent, &body, &member.probabilities))
        .collect();
    let endless = groups.members().filter_map(|member| Endless::of(draft, member)).collect();
    let partly_used = (groups.members())
        .filter(|member| member.used.is_some() && purpose == Purpose::Run)
        .map(|member| PartlyUsed::new(draft, member.latent.variable))
        .collect();
    let [data, mut transformed_data] = output::bounds(draft, &groups, cutoffs);
    for network in &groups.networks {
        transformed_data += &network.planning(draft, &regions, model, &body)?;
    }
    let mut safe_calls = SafeCalls::new(draft, dependence, &for_states)?;
    let mut lower = |pass| {
        let lowering = Lowering { regions: &regions, has_limits, pass };
        lowering.lower(draft, &mut groups, &mut safe_calls, body.clone())
    };
    let pass = if purpose == Purpose::Probe { Pass::CheckedModel } else { Pass::Model };
    let (body, for_states) = (lower(pass)?, lower(Pass::Recovery)?);

    let mut functions = safe_calls.finish(draft, file_edits);
    let chains = Library::for_chains(draft);
    let needed = groups.alone.iter().any(|group| group.chain.is_some()).then_some(&chains);
    let libraries = needed.into_iter().chain(groups.networks.first().map(|it| &it.library));
    functions.extend(libraries.map(|library| draft.written_for(first, library.definitions(draft))));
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

    for (kind, text) in [(BlockKind::Data, data), (BlockKind::TransformedData, transformed_data)] {
        if !text.is_empty() && file_edits.append(draft, kind, &text).is_none() {
            let reason = format!("the sum adds to `{}`, whose end is in another file", kind.name());
            return Err(refusal(first, reason, "paste the included text here"));
        }
    }

    let parts = output::Parts::new(draft, file_edits, &groups, &chains, purpose);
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
    let (edits, has_network) = (std::mem::take(&mut file_edits.edits), !groups.networks.is_empty());
    Ok(Rewritten { edits, has_network, counts, endless, partly_used })
}
