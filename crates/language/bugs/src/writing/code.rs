//! Stan expressions as text, with their types and the conversions between those.

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Leaf {
    Int,
    Real,
    Vector,
    Row,
    Matrix,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Type {
    pub arrays: usize,
    pub leaf: Leaf,
}

pub const INT: Type = Type { arrays: 0, leaf: Leaf::Int };
pub const REAL: Type = Type { arrays: 0, leaf: Leaf::Real };
pub const VECTOR: Type = Type { arrays: 0, leaf: Leaf::Vector };
pub const ROW: Type = Type { arrays: 0, leaf: Leaf::Row };
pub const MATRIX: Type = Type { arrays: 0, leaf: Leaf::Matrix };
pub const INTS: Type = Type { arrays: 1, leaf: Leaf::Int };

/// How tightly the outermost operator binds, in Stan.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binding {
    Choice,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Sign,
    Power,
    Atom,
}

#[derive(Clone)]
pub struct Code {
    pub text: String,
    pub ty: Type,
    pub binding: Binding,
}

impl Type {
    /// The usual type for so many indices.
    pub fn of(rank: usize, is_integer: bool) -> Type {
        match rank {
            _ if is_integer => Type { arrays: rank, leaf: Leaf::Int },
            1 => VECTOR,
            2 => MATRIX,
            _ => Type { arrays: rank, leaf: Leaf::Real },
        }
    }

    /// For a letter of the vocabulary.
    pub fn of_letter(letter: char) -> Type {
        match letter {
            'i' => INT,
            'a' => INTS,
            'v' | 'p' => VECTOR,
            'm' => MATRIX,
            _ => REAL,
        }
    }

    pub fn rank(self) -> usize {
        self.arrays
            + match self.leaf {
                Leaf::Int | Leaf::Real => 0,
                Leaf::Vector | Leaf::Row => 1,
                Leaf::Matrix => 2,
            }
    }

    /// What is left where the axes that are not open get a single index.
    pub fn indexed(self, is_open: &[bool]) -> Type {
        let (outer, inner) = is_open.split_at(self.arrays);
        let leaf = match inner {
            [false] | [false, false] => Leaf::Real,
            [false, true] => Leaf::Row,
            [true, false] => Leaf::Vector,
            _ => self.leaf,
        };
        Type { arrays: outer.iter().filter(|&&is_open| is_open).count(), leaf }
    }

    /// As in a declaration. `bounds` has its angle brackets, or is empty.
    pub fn declared(self, bounds: &str, sizes: &[String]) -> String {
        let (outer, inner) = sizes.split_at(self.arrays);
        let leaf = match self.leaf {
            Leaf::Int => format!("int{bounds}"),
            Leaf::Real => format!("real{bounds}"),
            Leaf::Matrix => format!("matrix{bounds}[{}]", inner.join(", ")),
            Leaf::Vector | Leaf::Row => format!("vector{bounds}[{}]", inner.join(", ")),
        };
        in_arrays(outer, &leaf)
    }
}

pub fn in_arrays(sizes: &[String], element: &str) -> String {
    if sizes.is_empty() {
        element.to_owned()
    } else {
        format!("array[{}] {element}", sizes.join(", "))
    }
}

pub fn list(items: &[Code]) -> String {
    items.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join(", ")
}

impl Code {
    pub fn atom(text: impl Into<String>, ty: Type) -> Code {
        Code { text: text.into(), ty, binding: Binding::Atom }
    }

    pub fn number(number: f64) -> Code {
        let code = match number {
            f64::INFINITY => Code::atom("positive_infinity()", REAL),
            f64::NEG_INFINITY => return Code::atom("negative_infinity()", REAL),
            _ if number.fract() == 0.0 && number.abs() < 2e9 => {
                Code::atom((number as i32).to_string(), INT)
            }
            _ => Code::atom(format!("{number:?}"), REAL),
        };
        Code { binding: if number < 0.0 { Binding::Sign } else { Binding::Atom }, ..code }
    }

    pub fn call(name: &str, arguments: &[Code], ty: Type) -> Code {
        Code::atom(format!("{name}({})", list(arguments)), ty)
    }

    pub fn through(self, function: &str, ty: Type) -> Code {
        Code::call(function, &[self], ty)
    }

    /// The text, in brackets unless it binds at least so tightly.
    pub fn within(&self, least: Binding) -> String {
        if self.binding >= least { self.text.clone() } else { format!("({})", self.text) }
    }

    pub fn binary(&self, sign: &str, right: &Code, ty: Type) -> Code {
        use Binding::*;
        let (binding, on_left, on_right) = match sign {
            "||" => (Or, Or, And),
            "&&" => (And, And, Comparison),
            "+" | "-" => (Sum, Sum, Product),
            "*" | "/" | ".*" | "./" => (Product, Product, Sign),
            "^" | ".^" => (Power, Atom, Atom),
            _ => (Comparison, Sum, Sum),
        };
        Code {
            text: format!("{} {sign} {}", self.within(on_left), right.within(on_right)),
            ty,
            binding,
        }
    }

    pub fn choose(&self, then: &Code, otherwise: &Code) -> Code {
        let [test, a, b] = [self, then, otherwise].map(|part| part.within(Binding::Or));
        let ty = if then.ty == otherwise.ty { then.ty } else { REAL };
        Code { text: format!("{test} ? {a} : {b}"), ty, binding: Binding::Choice }
    }

    /// As a condition.
    pub fn truth(&self) -> Code {
        if self.ty == INT { self.clone() } else { self.binary("!=", &Code::number(0.0), INT) }
    }

    /// With `$0` and so on replaced.
    pub fn filled(pattern: &str, arguments: &[Code], ty: Type) -> Code {
        let mut pieces = pattern.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (argument, rest) =
                (&arguments[usize::from(piece.as_bytes()[0] - b'0')], &piece[1..]);
            let opens = text.is_empty() || text.ends_with(['(', '[']) || text.ends_with(", ");
            let is_alone = opens && (rest.is_empty() || rest.starts_with([')', ']', ',']));
            text += &argument.within(if is_alone { Binding::Choice } else { Binding::Power });
            text += rest;
        }
        Code {
            text,
            ty,
            binding: if pattern.starts_with('-') { Binding::Sign } else { Binding::Atom },
        }
    }

    pub fn transposed(&self) -> Code {
        let ty = [(VECTOR, ROW), (ROW, VECTOR)].into_iter().find(|(from, _)| *from == self.ty);
        Code::atom(self.within(Binding::Atom) + "'", ty.map_or(MATRIX, |(_, to)| to))
    }

    /// The only element, of whatever has just one.
    pub fn into_number(self) -> Code {
        match self.ty.rank() {
            0 => self,
            rank => {
                let text =
                    format!("{}[{}]", self.within(Binding::Atom), vec!["1"; rank].join(", "));
                Code::atom(text, self.ty.indexed(&vec![false; rank]))
            }
        }
    }

    /// A matrix goes by columns. With more indices, it goes by rows.
    pub fn into_vector(self) -> Option<Code> {
        Some(match (self.ty, self.ty.rank()) {
            (VECTOR, _) => self,
            (ROW, _) => self.transposed(),
            (_, 0) => Code::atom(format!("[{}]'", self.text), VECTOR),
            (_, 1) => self.through("to_vector", VECTOR),
            (_, 2) => self.into_matrix()?.through("to_vector", VECTOR),
            (Type { leaf: Leaf::Int | Leaf::Real, .. }, _) => {
                self.through("to_array_1d", INTS).through("to_vector", VECTOR)
            }
            _ => return None,
        })
    }

    /// A vector becomes a column.
    pub fn into_matrix(self) -> Option<Code> {
        Some(match (self.ty, self.ty.rank()) {
            (MATRIX, _) => self,
            (_, 0) => Code::atom(format!("[[{}]]", self.text), MATRIX),
            (_, 1) => self.into_vector()?.through("to_matrix", MATRIX),
            (Type { leaf: Leaf::Vector, .. }, 2) => self.through("as_rows", MATRIX),
            (_, 2) => self.through("to_matrix", MATRIX),
            _ => return None,
        })
    }
}
