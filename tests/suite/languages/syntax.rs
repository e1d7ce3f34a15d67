//! Programs, in no language.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scalar {
    Bool,
    I32,
    U32,
    F32,
}

/// A scalar is 1 × 1, and a vector is one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Type {
    pub scalar: Scalar,
    pub columns: usize,
    pub rows: usize,
}

impl Scalar {
    /// A vector of it, or the scalar itself if `rows` is 1.
    pub(super) fn times(self, rows: usize) -> Type {
        Type { scalar: self, columns: 1, rows }
    }
}

impl Type {
    pub(super) fn len(self) -> usize {
        self.columns * self.rows
    }

    pub(super) fn is_matrix(self) -> bool {
        self.columns > 1
    }

    /// What indexing gives, and how many of those there are.
    pub(super) fn parts(self) -> (Self, usize) {
        if self.is_matrix() {
            (self.scalar.times(self.rows), self.columns)
        } else {
            (self.scalar.times(1), self.rows)
        }
    }
}

/// The components, column by column. An `f64` holds every scalar exactly.
pub(super) type Value = Vec<f64>;

#[derive(Clone, Debug)]
pub(super) struct Expr {
    pub ty: Type,
    pub op: Op,
    pub args: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Op {
    Literal(f64),
    Variable(usize),
    /// The zero value: by itself, as an element of a zero array, or as a member of a zero struct.
    Zero,
    ZeroElement,
    ZeroMember,
    /// Its argument, under a name of its own.
    Named,
    /// Its argument, put in a struct and taken out again.
    Member,
    /// The first argument indexes an array of the others.
    Element,
    Construct,
    Splat,
    Convert,
    Bitcast,
    Swizzle([usize; 4]),
    Index,
    Negate,
    Not,
    Binary(Binary),
    /// A product of which one side is a matrix, and the other a matrix or a vector.
    Product,
    Call(Function),
    /// `round(4 * f(..))`, which is exact wherever `f` is not near a tie.
    Rounded(Inexact),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    AndThen,
    OrElse,
}

/// These are named as in WGSL, but for their first letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Function {
    Abs,
    Sign,
    Min,
    Max,
    Clamp,
    Select,
    All,
    Any,
    Floor,
    Ceil,
    Trunc,
    Round,
    Fract,
    Saturate,
    Step,
    Fma,
    Mix,
    Dot,
    Cross,
    Reflect,
    FaceForward,
    Transpose,
    Determinant,
    CountOneBits,
    CountLeadingZeros,
    CountTrailingZeros,
    FirstLeadingBit,
    FirstTrailingBit,
    ReverseBits,
    ExtractBits,
    InsertBits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Inexact {
    Sqrt,
    Exp2,
    Log2,
    Sin,
    Cos,
    Length,
    Distance,
    Normalize,
}

#[derive(Clone, Debug)]
pub(super) enum Statement {
    /// Declares the next variable. With no value it is zero.
    Declare(Type, Option<Expr>),
    /// `variable[index].. op= value`
    Assign {
        variable: usize,
        indices: Vec<Expr>,
        op: Option<Binary>,
        value: Expr,
    },
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// The arm for 0, the arm for 1 and 2, and the default. The selector is a `u32`.
    Switch(Expr, [Vec<Statement>; 3]),
    /// Its counter is the next variable.
    Loop {
        test: Test,
        count: u32,
        body: Vec<Statement>,
    },
    Break,
    Continue,
    Return,
}

/// Where a loop tests its counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Test {
    First,
    Last,
}

/// What a case may do that has no meaning, or another, in some ways of running it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Liberties {
    /// What is an error or undefined in a constant: division by zero, wide shifts and indices that
    /// are out of bounds.
    pub run_time_only: bool,
    /// What GLSL leaves undefined or lacks, such as the remainder of a negative number.
    pub wgsl_only: bool,
}

/// A function. Its result is the last values of its first variables.
#[derive(Clone, Debug)]
pub(super) struct Case {
    pub seed: u64,
    pub liberties: Liberties,
    /// The first values of those variables.
    pub results: Vec<Expr>,
    pub body: Vec<Statement>,
}

impl Expr {
    /// Whether `test` holds for each operation in it.
    pub(super) fn all(&self, test: &impl Fn(Op) -> bool) -> bool {
        test(self.op) && self.args.iter().all(|arg| arg.all(test))
    }
}
