//! Chooses line breaks for a flat list of texts, gaps and groups, in linear time.

/// What stands between two texts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    Nothing,
    Space,
    /// A space, or a new line if what follows, up to the group's next gap, would not fit.
    Wrap,
    Line,
    BlankLine,
}

/// Where the later lines of a group start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// One step further in than the group around it.
    Indented,
    /// In the column where the group's first text starts.
    Aligned,
    /// Aligned, and either on one line or broken at every `Wrap`.
    Stacked,
    /// Aligned, but moved whole to a new line where it has no room.
    Movable,
}

#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    Text(&'a str),
    /// Its width counts as 0, so that a long comment never makes the code before it break.
    Comment(&'a str),
    Gap(Gap),
    Open(Group),
    Close,
}

const STEP: usize = 2;
/// Keeps the output of very deep nesting in proportion to its input.
const MOST_INDENTATION: usize = 200;
/// The width given to a forced line break, so that nothing around one fits on a line.
const ENDLESS: u64 = 1 << 31;

fn columns(text: &str) -> usize {
    text.chars().count()
}

#[derive(Clone, Copy, Default)]
struct Extent {
    /// Its width on one line, including the text that must follow on that line.
    flat: u64,
    /// A group's width when every possible break is taken.
    narrowest: usize,
}

/// For each item, the width from it to the next place where a line can end.
fn unbreakable_widths(items: &[Item]) -> Vec<usize> {
    let mut widths = vec![0; items.len() + 1];
    for (index, item) in items.iter().enumerate().rev() {
        widths[index] = match item {
            Item::Text(text) => widths[index + 1] + columns(text),
            Item::Gap(Gap::Space) if !matches!(items.get(index + 1), Some(Item::Comment(_))) => {
                widths[index + 1] + 1
            }
            Item::Gap(Gap::Wrap | Gap::Line | Gap::BlankLine) | Item::Open(Group::Movable) => 0,
            _ => widths[index + 1],
        };
    }
    widths
}

/// The extent of each group, and of the piece after each `Wrap`.
fn measure(items: &[Item]) -> Vec<Extent> {
    #[derive(Default)]
    struct Pending {
        open: usize,
        start: u64,
        /// The group's last `Wrap`, and the position after it.
        wrap: Option<(usize, u64)>,
        /// In the narrowest layout, where the group starts and how far right it reaches.
        left: usize,
        right: usize,
    }
    let tails = unbreakable_widths(items);
    let mut extents = vec![Extent::default(); items.len()];
    let (mut outer, mut group) = (Vec::new(), Pending::default());
    let (mut position, mut column) = (0, 0);
    for (index, item) in items.iter().enumerate() {
        let mut end_piece = |group: &mut Pending, end: u64| {
            if let Some((wrap, start)) = group.wrap.take() {
                extents[wrap].flat = end - start;
            }
        };
        match *item {
            Item::Text(_) | Item::Gap(Gap::Space) => {
                let width = tails[index] - tails[index + 1];
                position += width as u64;
                column += width;
                group.right = group.right.max(column);
            }
            Item::Comment(_) | Item::Gap(Gap::Nothing) => {}
            Item::Gap(gap) => {
                end_piece(&mut group, position);
                position += if gap == Gap::Wrap { 1 } else { ENDLESS };
                group.wrap = Some((index, position));
                column = group.left;
            }
            Item::Open(_) => {
                let inner = Pending {
                    open: index,
                    start: position,
                    wrap: None,
                    left: column,
                    right: column,
                };
                outer.push(std::mem::replace(&mut group, inner));
            }
            Item::Close => {
                let end = position + tails[index] as u64;
                end_piece(&mut group, end);
                let right = group.right.max(column + tails[index]);
                extents[group.open] =
                    Extent { flat: end - group.start, narrowest: right - group.left };
                group = outer.pop().unwrap_or_default();
                group.right = group.right.max(right);
            }
        }
    }
    extents
}

struct Page<'a> {
    text: String,
    line_ending: &'a str,
    column: usize,
    /// The indentation of the present line.
    margin: usize,
}

impl Page<'_> {
    fn new_line(&mut self, indentation: usize) {
        self.text.truncate(self.text.trim_end_matches([' ', '\t']).len());
        self.text.push_str(self.line_ending);
        self.text.extend(std::iter::repeat_n(' ', indentation));
        (self.column, self.margin) = (indentation, indentation);
    }

    fn write(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += columns(text);
    }

    /// Later lines are kept as they are, unless each starts with a `*` to line up with the first.
    fn write_comment(&mut self, comment: &str) {
        let starred = comment.lines().skip(1).all(|line| line.trim_ascii_start().starts_with('*'));
        let (starred, under_star) = (starred && self.column == self.margin, self.column + 1);
        let margin = self.margin;
        for (number, line) in comment.lines().enumerate() {
            if number > 0 {
                self.new_line(if starred { under_star } else { 0 });
            }
            self.write(if starred { line.trim_ascii() } else { line.trim_ascii_end() });
        }
        self.margin = margin;
    }
}

pub fn lay_out(items: &[Item], width: usize, line_ending: &str) -> String {
    #[derive(Clone, Copy, Default)]
    struct Open {
        indentation: usize,
        breaks_everywhere: bool,
    }
    let mut page = Page { text: String::new(), line_ending, column: 0, margin: 0 };
    let (mut outer, mut group) = (Vec::new(), Open::default());
    for (item, extent) in items.iter().zip(measure(items)) {
        let fits = |column: usize| column as u64 + extent.flat <= width as u64;
        match *item {
            Item::Text(text) => page.write(text),
            Item::Comment(text) => page.write_comment(text),
            Item::Gap(Gap::Nothing) => {}
            Item::Gap(Gap::Space) => page.write(" "),
            Item::Gap(Gap::Wrap) if fits(page.column + 1) && !group.breaks_everywhere => {
                page.write(" ")
            }
            Item::Gap(Gap::Wrap | Gap::Line) => page.new_line(group.indentation),
            Item::Gap(Gap::BlankLine) => {
                page.new_line(0);
                page.new_line(group.indentation);
            }
            Item::Open(kind) => {
                let hanging = page.margin + 2 * STEP;
                let cramped = !fits(page.column) && page.column + extent.narrowest > width;
                if kind == Group::Movable && cramped && hanging + 2 * STEP < page.column.min(width)
                {
                    page.new_line(hanging);
                }
                let indentation =
                    if kind == Group::Indented { group.indentation + STEP } else { page.column };
                let breaks_everywhere = kind == Group::Stacked && !fits(page.column);
                outer.push(group);
                group = Open { indentation: indentation.min(MOST_INDENTATION), breaks_everywhere };
            }
            Item::Close => group = outer.pop().unwrap_or_default(),
        }
    }
    if !page.text.is_empty() {
        page.new_line(0);
    }
    page.text
}
