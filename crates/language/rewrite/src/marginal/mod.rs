//! Summing integer parameters out of a program.
//!
//! Every statement that uses a state stays where it is, inside a loop over the state's values, and
//! adds its term to a table of log probabilities instead of to `target`. The tables are summed at
//! the end of the model. Generated quantities build them again, to recover the states.

mod chain;
mod change_point;
mod dependence;
mod groups;
mod guards;
mod latent;
mod output;
mod prepare;
mod ranges;
mod regions;
mod safe;
mod tables;
mod transformed;

use stan_diagnostics::{Edit, FileId, Sources};
use stan_program::{BlockKind, Program, Stmt, StmtKind};

use crate::Rewrite;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::print::{Layout, Printer, comment_lines};
use crate::slice::slice;
use crate::tree::Variables;
use dependence::Dependence;
use groups::Group;
use guards::Guards;
use latent::{Latent, integer_parameters};
use transformed::Transformed;

/// Sums out every integer parameter of the program in `root`, which must have no other error.
/// There are no edits where it has none.
pub fn marginalize(program: &Program, sources: &Sources, root: FileId) -> Rewrite {
    let names: Vec<String> =
        integer_parameters(program).map(|id| format!("`{}`", program[id].name)).collect();
    let edits = if names.is_empty() {
        Ok(Vec::new())
    } else {
        rewrite(&mut Draft::new(program, sources), root)
    };
    Rewrite { title: format!("Marginalise {}", names.join(" and ")), edits }
}

fn rewrite(draft: &mut Draft, root: FileId) -> Result<Vec<Edit>, Refusal> {
    let layout = &mut Layout::new(draft, root)?;
    let (latents, limits) = Latent::all(draft)?;
    let states: Variables = latents.iter().map(|latent| latent.variable).collect();
    let first = draft.variable(latents[0].variable).span;
    let Some(model) = draft.block(BlockKind::Model) else {
        return Err(refusal(
            first,
            "there is no `model` block to sum over",
            "give the integer a distribution",
        ));
    };
    let transformed = Transformed::split(draft, &states)?;
    let mut body = [
        transformed.as_locals(),
        limits,
        prepare::by_index(draft, &model.body, &transformed.dependent),
    ]
    .concat();
    ranges::as_comparisons(draft, &mut body, &latents);
    let (body, footprints) = prepare::prepare(draft, &body, &states)?;
    let dependence = Dependence::of(&body, &states);
    let for_states = slice(&body, &Variables::new(), &|stmt| dependence.decides_states(stmt));
    dependence::forbid_hidden_terms(draft, &for_states)?;
    dependence::forbid_reading_target(&model.body)?;

    let mut groups = Group::all(draft, latents, &footprints)?;
    let mut guards = Guards::new(draft, &dependence, &for_states)?;
    let mut lower = |body| tables::lower(draft, &dependence, &mut groups, &mut guards, body);
    let (body, for_states) = (lower(body)?, lower(for_states)?);

    let mut functions = guards.finish(draft, layout);
    let chain =
        groups.iter().any(|group| group.chain.is_some()).then(|| chain::Functions::new(draft));
    functions.extend(chain.iter().flat_map(chain::Functions::definitions));
    if !functions.is_empty() {
        let text = safe::avoiding_functions(draft, &functions.join("\n"))
            + if draft.program.functions.is_empty() { "" } else { "\n" };
        layout.add_functions(!draft.program.functions.is_empty(), &text).ok_or_else(|| {
            let help = "write `functions { }` in this file, with the `#include` inside it";
            refusal(
                first,
                "the `functions` block opens in another file, and the sum needs functions there",
                help,
            )
        })?;
    }

    let parts = output::Parts::new(draft, layout, &groups, chain.as_ref());
    let statements = Printer::new(draft, model).rest(&body);
    layout.replace_block(model, &format!("{}\n{statements}\n{}", parts.tables, parts.sums));
    let again = comment_lines("The same terms as in the model.")
        + &parts.bare_tables
        + &Printer::new(draft, model).bare(&for_states);
    let moved = transformed.finish(draft, layout);
    let generated = format!("{}{{\n{again}\n{}}}\n{moved}", parts.declarations, parts.recovery);
    match draft.block(BlockKind::GeneratedQuantities) {
        Some(block) => layout.insert(block, None, &generated),
        None => layout.add_block_after(model, BlockKind::GeneratedQuantities, &generated),
    }
    Ok(std::mem::take(&mut layout.edits))
}

/// Whether a statement changes the density or rules out the point.
fn is_term(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Tilde(_) | StmtKind::TargetIncrement(_) | StmtKind::Reject(_))
}
