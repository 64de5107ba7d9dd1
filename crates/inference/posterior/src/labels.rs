//! The names that a table gives to indices: `u[Carnivora]` for `u[3]`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use stan_program::{BlockKind, Expr, ExprKind, Program, SizedType, StmtKind, VariableId};

use crate::names::{variable_of, without_complex_part, without_indices};

/// Lists of words, each under a name.
pub(crate) type Lists = BTreeMap<String, Vec<String>>;

/// Turns the name of a column or an element into its label. The default labels nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    /// For a size such as `J`, the names of its indices in order.
    levels: Lists,
    /// For a variable, or a tuple's member such as `pair:2`, the name of each dimension's size.
    /// That is empty where the size is not a variable.
    pub(crate) sizes: Lists,
    /// The sizes whose levels are not just 1, 2, and so on.
    labelled: BTreeSet<String>,
    nodes: Option<Arc<Nodes>>,
}

/// Where the program is a translation, the columns that its user knows.
#[derive(Debug, PartialEq, Eq)]
pub struct Nodes {
    /// The user's variables.
    pub variables: BTreeSet<String>,
    /// Those of their columns that never get a value.
    pub undefined: BTreeSet<String>,
    /// What messages call some of the other variables and columns.
    pub aliases: BTreeMap<String, String>,
}

impl Labels {
    /// `levels` gives the names of the indices for sizes in the `data` block.
    pub fn new(program: &Program, levels: Lists) -> Labels {
        let copies = copies(program);
        let name_of = |size: &Expr| match size.kind {
            ExprKind::Variable(id) => program[*copies.get(&id).unwrap_or(&id)].name.to_string(),
            _ => String::new(),
        };
        let mut sizes = Lists::new();
        let blocks = program.blocks.iter().filter(|block| block.kind != BlockKind::Model);
        for declaration in blocks.flat_map(|block| program.declarations(block.kind)) {
            let name = program[declaration.variable].name.to_string();
            add_sizes(name, &declaration.ty, Vec::new(), &name_of, &mut sizes);
        }
        Labels::from_lists(levels, sizes)
    }

    pub(crate) fn from_lists(levels: Lists, sizes: Lists) -> Labels {
        let is_count = |names: &[String]| names.iter().zip(1..).all(|(a, b)| *a == b.to_string());
        let labelled = levels.iter().filter(|(_, names)| !is_count(names));
        Labels {
            labelled: labelled.map(|(size, _)| size.clone()).collect(),
            levels,
            sizes,
            nodes: None,
        }
    }

    pub fn with_nodes(self, nodes: Option<Nodes>) -> Labels {
        Labels { nodes: nodes.map(Arc::new), ..self }
    }

    /// Whether some columns may be made up or undefined.
    pub fn is_for_translation(&self) -> bool {
        self.nodes.is_some()
    }

    /// Whether the column's variable is none of the user's.
    pub fn is_made_up(&self, column: &str) -> bool {
        let is_statistic = column.ends_with("__");
        self.nodes
            .as_ref()
            .is_some_and(|it| !is_statistic && !it.variables.contains(variable_of(column)))
    }

    pub fn is_undefined(&self, column: &str) -> bool {
        self.nodes.as_ref().is_some_and(|nodes| nodes.undefined.contains(column))
    }

    /// With those that are only numbers from 1, by which new data must be numbered too.
    pub fn levels(&self) -> &Lists {
        &self.levels
    }

    /// Gives a variable that the program does not declare, such as `y_rep`, the labels of another.
    /// A variable with sizes of its own keeps them.
    pub fn label_like(&mut self, variable: &str, other: &str) {
        if let Some(sizes) = self.sizes.get(other).cloned() {
            self.sizes.entry(variable.to_owned()).or_insert(sizes);
        }
    }

    /// `u[Ross,1]` for `u[3,1]`, on one line. Nothing where no index has a label.
    pub fn of(&self, column: &str) -> Option<String> {
        if self.labelled.is_empty() {
            return None;
        }
        let mut dimensions = self.sizes_of(column).iter();
        let (mut label, mut has_label) = (String::new(), false);
        for piece in column.split_inclusive(['[', ',', ']']) {
            let index = piece.strip_suffix([',', ']']);
            let named = index.and_then(|index| {
                let name = self.name(dimensions.next()?, index)?;
                Some(on_one_line(name) + &piece[index.len()..])
            });
            has_label |= named.is_some();
            label += named.as_deref().unwrap_or(piece);
        }
        has_label.then_some(label)
    }

    /// The column's label, or else its name.
    pub fn shown(&self, column: &str) -> String {
        self.of(column).unwrap_or_else(|| column.to_owned())
    }

    /// As [`Labels::shown`], for indices from 1.
    pub fn element(&self, variable: &str, indices: &[usize]) -> String {
        let indices: Vec<String> = indices.iter().map(usize::to_string).collect();
        match indices.is_empty() {
            true => variable.to_owned(),
            false => self.shown(&format!("{variable}[{}]", indices.join(","))),
        }
    }

    /// Labels each column that is named between backticks. Apply it once, since labels may be
    /// numbers themselves.
    pub fn in_message(&self, text: &str) -> String {
        let part = |(place, part): (usize, &str)| match place % 2 {
            0 => part.to_owned(),
            _ => self.shown(
                self.nodes.as_ref().and_then(|it| it.aliases.get(part)).map_or(part, |it| it),
            ),
        };
        text.split('`').enumerate().map(part).collect::<Vec<_>>().join("`")
    }

    /// Stan's names for a list such as `mu, u[Ross]`. A label is tried before a position, and an
    /// index that is neither stays as it is written.
    pub fn choices(&self, text: &str) -> Vec<String> {
        let (mut choices, mut choice) = (Vec::new(), String::new());
        let (mut rest, mut dimension, mut is_inside) = (text, 0, false);
        while let Some(letter) = rest.chars().next() {
            rest = &rest[letter.len_utf8()..];
            is_inside = letter == '[' || is_inside && letter != ']';
            match letter {
                ',' if !is_inside => {
                    choices.push(std::mem::take(&mut choice));
                    dimension = 0;
                }
                '[' | ',' => {
                    choice.push(letter);
                    let names = self.sizes_of(&choice).get(dimension).map(|size| self.names(size));
                    let (index, after) = take_index(rest, names.unwrap_or_default());
                    choice += &index;
                    (rest, dimension) = (after, dimension + 1);
                }
                ' ' => {}
                _ => choice.push(letter),
            }
        }
        choices.push(choice);
        choices.retain(|choice| !choice.is_empty());
        choices
    }

    /// The label of one index of a size.
    pub fn name(&self, size: &str, index: &str) -> Option<&String> {
        self.names(size).get(index.parse::<usize>().ok()?.checked_sub(1)?)
    }

    /// The names of a size's indices, and none where they are only numbers.
    fn names(&self, size: &str) -> &[String] {
        self.labelled.get(size).map_or(&[], |size| &self.levels[size])
    }

    /// The name of the size of each of a column's dimensions, as far as they are known.
    pub fn sizes_of(&self, column: &str) -> &[String] {
        let path = without_indices(column);
        self.sizes.get(without_complex_part(&path)).map_or(&[], Vec::as_slice)
    }
}

fn on_one_line(name: &str) -> String {
    name.replace(char::is_control, " ")
}

/// The index at the start of `text`, as a number if it is one of `names`, and what follows it.
fn take_index<'a>(text: &'a str, names: &[String]) -> (String, &'a str) {
    let named = names.iter().zip(1..).filter_map(|(name, index): (&String, usize)| {
        let after = text.trim_start().strip_prefix(on_one_line(name).trim())?.trim_start();
        after.starts_with([',', ']']).then_some((index, after))
    });
    // The longest, since a label may hold a comma or a bracket.
    match named.min_by_key(|(_, after)| after.len()) {
        Some((index, after)) => (index.to_string(), after),
        None => {
            let (index, after) = text.split_at(text.find([',', ']']).unwrap_or(text.len()));
            (index.trim().to_owned(), after)
        }
    }
}

/// `outer` names the sizes of the arrays around the type.
fn add_sizes(
    path: String,
    ty: &SizedType,
    mut outer: Vec<String>,
    name_of: &dyn Fn(&Expr) -> String,
    sizes: &mut Lists,
) {
    match ty {
        SizedType::Array { size, element } => {
            outer.push(name_of(size));
            return add_sizes(path, element, outer, name_of, sizes);
        }
        SizedType::Tuple(members) => {
            for (member, number) in members.iter().zip(1..) {
                add_sizes(format!("{path}:{number}"), member, outer.clone(), name_of, sizes);
            }
        }
        SizedType::Vector { size, .. } | SizedType::RowVector { size, .. } => {
            outer.push(name_of(size));
        }
        SizedType::Matrix { rows, columns, .. } => outer.extend([rows, columns].map(name_of)),
        SizedType::Int(_) | SizedType::Real(_) | SizedType::Complex(_) => {}
    }
    if outer.iter().any(|size| !size.is_empty()) {
        sizes.insert(path, outer);
    }
}

/// For each variable of `transformed data` that is only ever set to another, the original.
fn copies(program: &Program) -> HashMap<VariableId, VariableId> {
    let mut sources: HashMap<VariableId, Option<VariableId>> = HashMap::new();
    let mut assign = |variable: VariableId, value: Option<&Expr>| {
        let source = match value.map(|value| &value.kind) {
            Some(&ExprKind::Variable(source)) => *sources.get(&source).unwrap_or(&Some(source)),
            _ => None,
        };
        sources.entry(variable).and_modify(|earlier| *earlier = None).or_insert(source);
    };
    for statement in program.body(BlockKind::TransformedData) {
        statement.walk(&mut |statement| match &statement.kind {
            StmtKind::Declare(declared) if declared.initial.is_some() => {
                assign(declared.variable, declared.initial.as_ref());
            }
            StmtKind::Assign { place, operator, value } => match &place.kind {
                &ExprKind::Variable(variable) => {
                    assign(variable, operator.is_none().then_some(value))
                }
                ExprKind::Tuple(_) => place.walk(&mut |part| {
                    if let ExprKind::Variable(variable) = part.kind {
                        assign(variable, None);
                    }
                }),
                _ => {}
            },
            _ => {}
        });
    }
    sources.into_iter().filter_map(|(copy, source)| Some((copy, source?))).collect()
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    fn lists(entries: &[(&str, &[&str])]) -> Lists {
        let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
        entries.iter().map(|&(name, words)| (name.to_owned(), owned(words))).collect()
    }

    pub fn awkward() -> Labels {
        let levels = lists(&[
            ("J", &["a", "a, b]", "=1+\"2\"\n# é;:%"]),
            ("T", &["2", "2040"]),
            ("N", &["1", "2"]),
        ]);
        let sizes = lists(&[("u", &["J", "", "T"]), ("pair:2", &["T", "J"]), ("y", &["N"])]);
        Labels::from_lists(levels, sizes)
    }

    #[test]
    fn each_index_takes_the_labels_of_its_own_size() {
        let labels = awkward();
        assert_eq!(labels.element("u", &[2, 1, 2]), "u[a, b],1,2040]");
        assert_eq!(labels.shown("u[3]"), "u[=1+\"2\" # é;:%]");
        assert_eq!(labels.shown("pair[1]:2[1].imag"), "pair[2]:2[a].imag");
        for plain in ["y[2]", "u", "u[4]", "u[0]", "u[n,1]", "v[1]"] {
            assert_eq!(labels.of(plain), None, "{plain}");
        }
        assert_eq!(labels.in_message("u[1] and `u[1]`, `u`"), "u[1] and `u[a]`, `u`");
    }

    #[test]
    fn a_choice_is_a_label_before_it_is_a_position() {
        let choices = awkward().choices("mu, u[a, b], 7, 2],u[ a ],u[3],u[New York],y[2]");
        assert_eq!(choices, ["mu", "u[2,7,1]", "u[1]", "u[3]", "u[New York]", "y[2]"]);
    }
}
