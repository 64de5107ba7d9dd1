//! The kinds of token and node, with the shape of each node.

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u16)]
        pub enum SyntaxKind {
            $($(#[$doc])* $kind,)*
        }

        impl SyntaxKind {
            pub(crate) const ALL: &[SyntaxKind] = &[$(SyntaxKind::$kind,)*];
        }
    };
}

kinds! {
    // Trivia: white space, comments and includes. No node but the root starts or ends with any.
    Whitespace,
    ByteOrderMark,
    /// Without its line ending.
    LineComment,
    /// The removed `# comment`, without its line ending.
    HashComment,
    BlockComment,
    /// `#include` and its file name.
    Include,

    Ident,
    Int,
    Real,
    /// `.5`: a real number, or a tuple's member.
    DotNumber,
    Imaginary,
    Text,
    /// `int`, `vector`, `simplex` and so on.
    TypeName,
    /// A word that is special where it stands: the words of a block's name, `data`, `lower`,
    /// `target`, `jacobian`, `print`, `profile`, `T` and the like.
    Keyword,
    Array,
    Tuple,
    Void,
    If,
    Else,
    While,
    For,
    In,
    Return,
    Break,
    Continue,

    LeftBrace,
    RightBrace,
    LeftParen,
    RightParen,
    LeftBracket,
    RightBracket,
    Comma,
    Semicolon,
    Bar,
    Question,
    Colon,
    Tilde,
    Bang,
    Apostrophe,
    Plus,
    Minus,
    Star,
    Slash,
    Percent,
    /// `%/%`
    IntSlash,
    Backslash,
    DotStar,
    DotSlash,
    Caret,
    DotCaret,
    OrOr,
    AndAnd,
    EqualEqual,
    BangEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    /// The removed `<-`.
    LeftArrow,
    PlusEqual,
    MinusEqual,
    StarEqual,
    SlashEqual,
    DotStarEqual,
    DotSlashEqual,
    Unknown,
    /// Never in a tree.
    End,

    /// Blocks, functions or statements, as the [`Entry`](crate::Entry) says.
    Root,
    /// `Keyword { Function* }`
    FunctionsBlock,
    /// `Keyword+ { statement* }`, as are the five below.
    DataBlock,
    TransformedDataBlock,
    ParametersBlock,
    TransformedParametersBlock,
    ModelBlock,
    GeneratedQuantitiesBlock,
    /// `type Ident ParameterList (BlockStatement | ;)`
    Function,
    /// `( Parameter, … )`
    ParameterList,
    /// `data? type Ident`
    Parameter,

    /// `(TypeName | void) Constraints? Sizes?`
    BasicType,
    /// `array Sizes type`
    ArrayType,
    /// The removed `BasicType Sizes` of a function's signature, as in `real[,]`.
    OldArrayType,
    /// `tuple ( type, … )`; a single type has a comma after it.
    TupleType,
    /// `< Bound, … >`
    Constraints,
    /// `Keyword = expression`
    Bound,
    /// `[ expression, … ]`; in a function's signature, commas only.
    Sizes,

    /// `type Declarator, … ;`
    Declaration,
    /// `Ident Sizes? (= expression)?`, where `Sizes` is the removed array syntax.
    Declarator,
    /// `expression operator expression ;`
    Assignment,
    /// `(target | jacobian) += expression ;`
    Increment,
    /// `expression ;`
    CallStatement,
    /// `expression ~ Call Truncation? ;`
    TildeStatement,
    /// `T [ expression? , expression? ]`
    Truncation,
    /// `(print | reject | fatal_error) Arguments ;`
    MessageStatement,
    /// `if ( expression ) statement (else statement)?`
    IfStatement,
    /// `while ( expression ) statement`
    WhileStatement,
    /// `for ( Ident in expression (: expression)? ) statement`
    ForStatement,
    /// `{ statement* }`
    BlockStatement,
    /// `profile ( Text ) BlockStatement`
    ProfileStatement,
    /// `return expression? ;`
    ReturnStatement,
    /// `(break | continue) ;`
    JumpStatement,
    EmptyStatement,

    /// `Ident`
    Name,
    /// `Int`, `Real`, `DotNumber`, `Imaginary` or `Text`.
    Literal,
    /// `( expression )`
    Parenthesized,
    /// `operator expression`
    Prefix,
    /// `expression '`
    Transpose,
    /// `expression (operator expression)+`: all the operators of one precedence in a row, grouping
    /// from the left. `^` and `.^` group from the right, and have a node each.
    Binary,
    /// `expression ? expression : expression`
    Conditional,
    /// `Ident Arguments`, `target()` included.
    Call,
    /// `( expression, … )`, with `|` perhaps after the first.
    Arguments,
    /// `expression [ Index, … ]`
    Indexed,
    /// `expression`, `expression? : expression?`, or nothing.
    Index,
    /// `expression DotNumber`
    Member,
    /// `{ expression, … }`
    ArrayLiteral,
    /// `[ expression, … ]`
    RowLiteral,
    /// `( expression, … )`; a single expression has a comma after it.
    TupleLiteral,

    /// Empty: stands where an expression, a type or a statement is missing.
    Missing,
    /// Tokens that were passed over after a mistake.
    Skipped,
}

impl SyntaxKind {
    pub fn is_trivia(self) -> bool {
        self <= SyntaxKind::Include
    }

    pub fn is_comment(self) -> bool {
        (SyntaxKind::LineComment..=SyntaxKind::BlockComment).contains(&self)
    }

    /// Whether this is a token for a word that is not a name.
    pub fn is_keyword(self) -> bool {
        (SyntaxKind::TypeName..=SyntaxKind::Continue).contains(&self)
    }

    pub fn is_assignment_operator(self) -> bool {
        (SyntaxKind::Equal..=SyntaxKind::DotSlashEqual).contains(&self)
    }

    /// Whether this is one of a program's seven blocks. Their kinds sort as the blocks must.
    pub fn is_program_block(self) -> bool {
        (SyntaxKind::FunctionsBlock..=SyntaxKind::GeneratedQuantitiesBlock).contains(&self)
    }

    pub fn is_statement(self) -> bool {
        (SyntaxKind::Declaration..=SyntaxKind::EmptyStatement).contains(&self)
            && !matches!(self, SyntaxKind::Declarator | SyntaxKind::Truncation)
    }
}

impl From<SyntaxKind> for rowan::SyntaxKind {
    fn from(kind: SyntaxKind) -> Self {
        Self(kind as u16)
    }
}

impl From<rowan::SyntaxKind> for SyntaxKind {
    fn from(raw: rowan::SyntaxKind) -> Self {
        SyntaxKind::ALL[usize::from(raw.0)]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Stan {}

impl rowan::Language for Stan {
    type Kind = SyntaxKind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
        raw.into()
    }

    fn kind_to_raw(kind: SyntaxKind) -> rowan::SyntaxKind {
        kind.into()
    }
}

pub type SyntaxNode = rowan::SyntaxNode<Stan>;
pub type SyntaxToken = rowan::SyntaxToken<Stan>;
pub type SyntaxElement = rowan::SyntaxElement<Stan>;
