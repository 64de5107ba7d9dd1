//! Holding what the file gives for a variable against its declared shape.

use stan_autodiff::Real;
use stan_diagnostics::{Code, Diagnostic, Group, Span, TextRange};
use stan_value::{Shape, Value};

use crate::cursor::{DATA_LIMIT, MOST_NUMBERS};
use crate::file::member;
use crate::layout::{DATA_SHAPE, DeclaredSizes, describe, indexed, parts};
use crate::tree::{Field, Kind, Node, Table};
use crate::{DataFile, elements};

pub static DATA_NOT_PORTABLE: Code = Code {
    name: "data-not-portable",
    group: Group::Lint,
    summary: "stan-ls reads this data, but CmdStan would refuse the way it is written.",
    explanation: r#"The meaning is clear, so the value is read. CmdStan is stricter: it takes no `3.0` or `1e+05` for an
`int`, no `true` or `false`, no bare number for a container of one element, and no R attribute but `.Dim`.

To use one file with both, change `{"N": 1.0, "y": true}` to `{"N": 1, "y": [1]}`.
`cmdstanr::write_stan_json()` and `cmdstanpy.write_stan_json()` write files that CmdStan reads."#,
};

pub struct Reader<'a> {
    file: &'a DataFile,
    /// The part being read, such as `pairs[2].1`.
    name: String,
    declaration: Span,
    findings: &'a mut Vec<Diagnostic>,
    has_hinted: bool,
}

impl<'a> Reader<'a> {
    pub fn new(
        file: &'a DataFile,
        name: &str,
        declaration: Span,
        findings: &'a mut Vec<Diagnostic>,
    ) -> Self {
        Self { file, name: name.to_owned(), declaration, findings, has_hinted: false }
    }

    /// The value of a shape that holds no numbers.
    pub fn empty(&mut self, shape: &Shape) -> Option<Value> {
        if parts(shape) > MOST_NUMBERS {
            let message = format!(
                "`{}` has more than {} million elements, which is the limit",
                self.name,
                MOST_NUMBERS / 1_000_000
            );
            self.findings.push(Diagnostic::error(&DATA_LIMIT, self.declaration, message));
            return None;
        }
        Some(shape.fill(&mut || Real::ZERO))
    }

    pub fn value(&mut self, node: &Node, shape: &Shape) -> Option<Value> {
        let layout = DeclaredSizes::of(shape);
        let holds_tuples = matches!(layout.element, Shape::Tuple(_));
        match (&node.kind, shape) {
            (Kind::Table(table), _) if table.numbers.is_empty() && shape.numbers() == 0 => {
                self.empty(shape)
            }
            (Kind::Record(fields), _) if fields.is_empty() && shape.numbers() == 0 => {
                self.hint(node.range, "an empty container that is not written as one");
                self.empty(shape)
            }
            (Kind::Table(table), _) if !holds_tuples => self.table((node, table), shape, &layout),
            (Kind::Record(fields), Shape::Tuple(members)) => {
                let nodes = (0..members.len()).map(|index| member(fields, index));
                let Some(nodes) = nodes.collect::<Option<Vec<&Node>>>() else {
                    return self.no_tuple(node, members.len());
                };
                if fields.len() != members.len() {
                    return self.no_tuple(node, members.len());
                }
                let parts = nodes.into_iter().zip(members).enumerate();
                let values = parts.map(|(index, (node, shape))| {
                    self.part(format!("{}.{}", self.name, index + 1), node, shape)
                });
                values.collect::<Vec<_>>().into_iter().collect::<Option<Vec<_>>>().map(Value::tuple)
            }
            (_, Shape::Tuple(members)) => self.no_tuple(node, members.len()),
            (Kind::List(items), Shape::Array(size, element)) if holds_tuples => {
                self.array(node, items.iter(), *size, element)
            }
            (Kind::Record(fields), Shape::Array(size, element)) if self.is_plain_r_list(fields) => {
                self.hint(node.range, "an R list for an array");
                self.array(node, fields.iter().map(|field| &field.value), *size, element)
            }
            _ if holds_tuples => {
                let help = r#"an array of tuples is a list of objects: [{"1": 0.5, "2": 3}]"#;
                self.mismatch(node, &layout.sizes, "no list of tuples", Some(help))
            }
            _ => {
                let help = "save a data frame or a series as a plain matrix or vector, \
                    with `as.matrix()` in R or `.to_numpy().tolist()` in Python";
                let found = match &node.kind {
                    Kind::Record(fields) if self.is_plain_r_list(fields) => "a list",
                    _ => "named parts",
                };
                self.mismatch(node, &layout.sizes, found, Some(help))
            }
        }
    }

    fn is_plain_r_list(&self, fields: &[Field]) -> bool {
        let is_numbered = |(field, number): (&Field, usize)| field.name.parse() == Ok(number);
        !self.file.is_json && fields.iter().zip(1..).all(is_numbered)
    }

    fn array<'n>(
        &mut self,
        whole: &Node,
        items: impl ExactSizeIterator<Item = &'n Node>,
        size: usize,
        element: &Shape,
    ) -> Option<Value> {
        if items.len() != size {
            return self.mismatch(whole, &[size], &describe(&[items.len()]), None);
        }
        let read = |(index, item)| self.part(indexed(&self.name, &[index]), item, element);
        items.enumerate().map(read).collect::<Option<Vec<_>>>().map(Value::array)
    }

    fn part(&mut self, name: String, node: &Node, shape: &Shape) -> Option<Value> {
        let whole = std::mem::replace(&mut self.name, name);
        let value = self.value(node, shape);
        self.name = whole;
        value
    }

    fn table(
        &mut self,
        found: (&Node, &Table),
        shape: &Shape,
        layout: &DeclaredSizes,
    ) -> Option<Value> {
        let (node, table) = found;
        if let Some(uneven) = &table.uneven {
            let message = format!("the lists in `{}` are not all alike", self.name);
            self.findings.push(
                Diagnostic::error(&DATA_SHAPE, self.declaration, message)
                    .with_related(self.file.span(uneven.range), &uneven.problem)
                    .with_help(
                        "Stan's containers are rectangular: pad the rows, or save them end to end",
                    ),
            );
            return None;
        }
        let mut strides = table.strides();
        let mut foreign = table.foreign;
        if table.sizes != layout.sizes {
            let what = match (&table.sizes[..], &layout.sizes[..]) {
                ([], _) if shape.numbers() == 1 => "a bare number for a container of one element",
                ([1], []) => "a list of one element for a single number",
                _ => {
                    let advice = layout.advice(&table.sizes);
                    return self.mismatch(node, &layout.sizes, &describe(&table.sizes), advice);
                }
            };
            strides = vec![0; layout.sizes.len()];
            foreign = Some((node.range, what));
        }
        let is_int = *layout.element == Shape::Int;
        if let Some(error) = elements::unfit(self.file, found, &self.name, is_int, self.declaration)
        {
            self.findings.push(error);
            return None;
        }
        let decimal = table.decimal.filter(|_| is_int);
        let decimal = decimal.map(|range| (range, "a point or an exponent in an `int`"));
        if let Some((range, what)) = foreign.or(decimal) {
            self.hint(range, what);
        }
        Some(elements::build(shape, &table.numbers, &strides))
    }

    fn hint(&mut self, range: TextRange, what: &str) {
        if !std::mem::replace(&mut self.has_hinted, true) {
            let message = format!("CmdStan would not read `{}`: it refuses {what}", self.name);
            let hint = Diagnostic::hint(&DATA_NOT_PORTABLE, self.declaration, message);
            self.findings.push(hint.with_related(self.file.span(range), "written here"));
        }
    }

    fn no_tuple(&mut self, node: &Node, members: usize) -> Option<Value> {
        let message = format!(
            r#"`{}` is a tuple, so its data must be an object with the keys "1" to "{members}""#,
            self.name
        );
        let error = Diagnostic::error(&DATA_SHAPE, self.declaration, message);
        self.findings.push(error.with_related(self.file.span(node.range), "given here"));
        None
    }

    fn mismatch(
        &mut self,
        node: &Node,
        declared: &[usize],
        found: &str,
        help: Option<&str>,
    ) -> Option<Value> {
        let (name, declared) = (&self.name, describe(declared));
        let message = format!("`{name}` is declared as {declared}, but the data has {found}");
        let mut error = Diagnostic::error(&DATA_SHAPE, self.declaration, message)
            .with_related(self.file.span(node.range), format!("`{name}` is given here"));
        error.help = help.map(str::to_owned);
        self.findings.push(error);
        None
    }
}
