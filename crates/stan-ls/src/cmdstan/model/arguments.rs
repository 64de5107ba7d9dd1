//! A model's command line, read by the tree, and written back as its header and as JSON.

use std::collections::HashMap;
use std::iter::Peekable;
use std::slice::Iter;
use std::str::FromStr;

use serde_json::{Map, Value, json};

use super::tree::{Kind, METHODS, Node, ROOT};

/// Every argument that applies to the chosen method, in the order of the tree.
#[derive(Clone)]
pub struct Arguments(Vec<Setting>);

#[derive(Clone)]
struct Setting {
    node: &'static Node,
    /// Such as ` method sample adapt delta`.
    path: String,
    depth: usize,
    value: String,
    is_given: bool,
}

impl Arguments {
    /// The messages are CmdStan's, since cmdstanr shows no others.
    pub fn parse(words: &[String]) -> Result<Arguments, String> {
        let (mut words, mut given) = (words.to_vec(), HashMap::new());
        if let Some(bare) = words.iter_mut().find(|word| METHODS.iter().any(|it| it.name == *word))
        {
            bare.insert_str(0, "method=");
        }
        let mut words = words.iter().peekable();
        read(ROOT, "", &mut words, &mut given)?;
        if let Some(word) = words.next() {
            return Err(misplaced(word));
        }
        if !given.contains_key(" method") {
            return Err("A method must be specified! `help` lists them".to_owned());
        }
        let mut settings = Vec::new();
        settle(ROOT, "", &given, &mut settings);
        Ok(Arguments(settings))
    }

    /// `name` is as much of the end of a path as tells it apart, such as `adapt iter`.
    fn position(&self, name: &str) -> Option<usize> {
        let ending = format!(" {name}");
        self.0.iter().position(|setting| setting.path.ends_with(&ending))
    }

    /// Nothing where the method has no such argument.
    pub fn find<T: FromStr>(&self, name: &str) -> Option<T> {
        self.0[self.position(name)?].value.parse().ok()
    }

    pub fn get<T: FromStr>(&self, name: &str) -> T {
        self.find(name).unwrap_or_else(|| panic!("the tree gives `{name}` a value of this type"))
    }

    /// Empty where the method has no such argument.
    pub fn text(&self, name: &str) -> &str {
        self.position(name).map_or("", |position| &self.0[position].value)
    }

    pub fn is_given(&self, name: &str) -> bool {
        self.position(name).is_some_and(|position| self.0[position].is_given)
    }

    /// Records what the run has decided for itself.
    pub fn decide(&mut self, name: &str, value: impl ToString) {
        if let Some(position) = self.position(name) {
            self.0[position].value = value.to_string();
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|Setting { node, depth, value, is_given, .. }| {
            let (indent, name) = ("  ".repeat(*depth), node.name);
            let is_default = !is_given && value == node.default;
            match node.kind {
                Kind::Group(_) => format!("{indent}{name}"),
                _ if is_default => format!("{indent}{name} = {value} (Default)"),
                _ => format!("{indent}{name} = {value}"),
            }
        })
    }

    pub fn json(&self) -> Map<String, Value> {
        json_at(0, &mut self.0.iter().peekable())
    }
}

/// Takes words for as long as they belong to these nodes.
fn read(
    nodes: &'static [Node],
    parent: &str,
    words: &mut Peekable<Iter<String>>,
    given: &mut HashMap<String, String>,
) -> Result<(), String> {
    while let Some(word) = words.peek() {
        let (name, text) = word.split_once('=').unwrap_or((word, ""));
        let fits = |node: &&Node| matches!(node.kind, Kind::Group(_)) != word.contains('=');
        let Some(node) = nodes.iter().filter(fits).find(|node| node.name == name) else { break };
        let path = format!("{parent} {name}");
        words.next();
        if let Kind::Group(children) = node.kind {
            read(children, &path, words, given)?;
            continue;
        }
        let Some(value) = node.kind.accept(text) else {
            let valid = node.kind.valid_values();
            return Err(format!(
                "{text} is not a valid value for \"{name}\". Valid values: {valid}"
            ));
        };
        if given.insert(path.clone(), value.clone()).is_some_and(|earlier| earlier != value) {
            return Err(format!("\"{name}\" is given twice, with different values"));
        }
        if let Some(chosen) = node.kind.children().iter().find(|child| child.name == value) {
            read(chosen.kind.children(), &format!("{path} {value}"), words, given)?;
        }
    }
    Ok(())
}

fn settle(
    nodes: &'static [Node],
    parent: &str,
    given: &HashMap<String, String>,
    settings: &mut Vec<Setting>,
) {
    for node in nodes {
        let path = format!("{parent} {}", node.name);
        let value = given.get(&path).map_or(node.default, String::as_str);
        let (depth, is_given) = (parent.matches(' ').count(), given.contains_key(&path));
        settings.push(Setting { node, path: path.clone(), depth, value: value.into(), is_given });
        let children = node.kind.children();
        let chosen = children.iter().find(|child| child.name == value);
        settle(chosen.map_or(children, std::slice::from_ref), &path, given, settings);
    }
}

fn json_at(depth: usize, settings: &mut Peekable<Iter<Setting>>) -> Map<String, Value> {
    let mut object = Map::new();
    while let Some(Setting { node, value, .. }) = settings.next_if(|it| it.depth == depth) {
        let children = json_at(depth + 1, settings);
        let value = match node.kind {
            Kind::Group(_) => children.into(),
            Kind::Choice(_) | Kind::Word(_) => {
                [("value".to_owned(), json!(value))].into_iter().chain(children).collect()
            }
            Kind::Text => json!(value),
            Kind::Flag => json!(value == "true"),
            Kind::Whole(..) => json!(value.parse::<i64>().ok()),
            Kind::Positive | Kind::NotNegative | Kind::Rate => json!(value.parse::<f64>().ok()),
        };
        object.insert(node.name.to_owned(), value);
    }
    object
}

/// Each argument that takes a value, with the words that must come before it.
fn placed(nodes: &'static [Node], before: &str) -> Vec<(String, &'static Node)> {
    let of_node = |node: &'static Node| match node.kind {
        Kind::Group(children) => placed(children, &format!("{before}{} ", node.name)),
        kind => {
            let within = placed(kind.children(), &format!("{before}{}=", node.name));
            [vec![(before.to_owned(), node)], within].concat()
        }
    };
    nodes.iter().flat_map(of_node).collect()
}

fn misplaced(word: &str) -> String {
    let name = word.split('=').next().unwrap_or_default();
    let places = placed(ROOT, "").into_iter().filter(|(_, node)| node.name == name);
    let places = Vec::from_iter(places.map(|(before, _)| format!("`{before}{word}`")));
    let advice = match name {
        "opencl" => " stan-ls does not have OpenCL".to_owned(),
        _ if places.is_empty() => String::new(),
        _ => format!(" Perhaps you meant {}", places.join(" or ")),
    };
    format!("{word} is either mistyped or misplaced.{advice}")
}

/// A line for each argument whose place has all these words.
pub fn help(words: &[String]) -> String {
    let line = |(before, node): (String, &Node)| {
        format!("  {before}{}={}\n      {}\n", node.name, node.default, node.kind.valid_values())
    };
    let lines = placed(ROOT, "").into_iter().map(line);
    let wanted = lines.filter(|line| words.iter().all(|word| line.contains(word)));
    "Give a method, and then any of these. Each is shown with its default.\n\n".to_owned()
        + &String::from_iter(wanted)
}
