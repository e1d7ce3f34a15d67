//! A function's syntax, as the macros write it. It has no types, and its names are resolved.

/// The index of a [`Site`](super::Site) of the function.
pub type SiteId = usize;
/// The index of a variable of the function.
pub type Local = usize;
/// The index of something in the function that `break`, `continue` or `return` leaves.
pub type Label = usize;

/// A function.
#[derive(Debug)]
pub struct Tree {
    pub(super) name: &'static str,
    /// `None` if faults belong to its caller, as with `#[track_caller]`.
    pub(super) file: Option<&'static str>,
    pub(super) parameters: &'static [Pattern],
    pub(super) body: Expr,
}

impl Tree {
    /// A function of this name in this file. With no file, faults are reported where it is called.
    pub const fn new(
        name: &'static str,
        file: Option<&'static str>,
        parameters: &'static [Pattern],
        body: Expr,
    ) -> Self {
        Self { name, file, parameters, body }
    }
}

type Sub = &'static Expr;
type List = &'static [Expr];

/// An expression or a statement.
#[derive(Debug)]
#[non_exhaustive]
pub enum Expr {
    /// An expression on this line.
    At(u32, Sub),
    /// `true` or `false`.
    Bool(bool),
    /// A number in decimal, its type, and whether a suffix gave that.
    Literal(&'static str, SiteId, bool),
    /// A value that the host has computed, or a function.
    Item(SiteId),
    /// A variable.
    Local(Local),
    /// A tuple.
    Tuple(List),
    /// An array.
    Array(List),
    /// `[value; length]`.
    Repeat(Sub, Sub),
    /// A struct or a variant, its fields, and the value after `..`.
    Construct(Constructor, &'static [(&'static str, Expr)], Option<Sub>),
    /// A closure: its parameters, its body, and the variables that it takes by `move`.
    Closure(&'static [Pattern], Sub, &'static [Local]),
    /// `value.field`.
    Field(Sub, &'static str),
    /// `value[index]`. The site is that of `Index`, and the next that of `IndexMut`.
    Index(Sub, Sub, SiteId),
    /// `&place`, or `&mut place` if true.
    Reference(Sub, bool),
    /// `*value`, and the type of the value.
    Dereference(Sub, SiteId),
    /// `-value` or `!value`.
    Unary(Unary, Sub, SiteId),
    /// An operator between two values.
    Binary(Binary, Sub, Sub, SiteId),
    /// `a && b`.
    And(Sub, Sub),
    /// `a || b`.
    Or(Sub, Sub),
    /// `place = value`.
    Assign(Sub, Sub),
    /// `place += value` and its like.
    Update(Binary, Sub, Sub, SiteId),
    /// `value as T`.
    Cast(Sub, SiteId),
    /// `From` or `Into`. The site is that of the operator, and the next two its target and source.
    Convert(Sub, SiteId),
    /// A call of a function, a method or a closure. A receiver is the first argument.
    Call(Sub, List),
    /// An operation of the compiler's own, and the type of its result.
    Intrinsic(Intrinsic, List, SiteId),
    /// Statements, and the value.
    Block(List, Sub),
    /// An expression that [`Self::Break`] can leave.
    Labelled(Label, Sub),
    /// `break`, `continue` or `return`, with a value.
    Break(Label, Sub),
    /// `let pattern = value else { .. };`.
    Let(&'static Pattern, Option<Sub>, Option<Sub>),
    /// `let pattern = value`, in a condition.
    Test(&'static Pattern, Sub),
    /// `if`, with its `else`.
    If(Sub, Sub, Option<Sub>),
    /// `match`: each arm's pattern, guard and value.
    Match(Sub, &'static [(Pattern, Option<Expr>, Expr)]),
    /// `while` if it has a condition, or else `loop`.
    Loop(Label, Option<Sub>, Sub),
    /// `for pattern in values`.
    For(Label, &'static Pattern, Sub, Sub),
    /// `println!`.
    Print(Message),
    /// `assert!`.
    Assert(Sub, Message),
    /// `panic!`.
    Panic(Message),
}

/// The values of a format string, and its pieces: text, then the index and the format of a value.
pub type Message = (List, &'static [(&'static str, Option<(usize, &'static str)>)]);

/// What the path in a struct expression or before a tuple of fields means.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Constructor {
    /// A struct.
    Struct,
    /// The variant of this name.
    Variant(&'static str),
    /// Either, with this name. The site is the value's type.
    Braces(&'static str, SiteId),
    /// Either. The site is the value's type, and the next that of the path.
    Parentheses(SiteId),
}

/// A pattern.
#[derive(Debug)]
#[non_exhaustive]
pub enum Pattern {
    /// `_`.
    Any,
    /// A variable, and the pattern after its `@`.
    Bind(Local, Binding, &'static Pattern),
    /// A literal or a constant.
    Is(Bound),
    /// A range, which includes its end if true.
    Range(Option<Bound>, Option<Bound>, bool),
    /// `&pattern`.
    Reference(&'static Pattern),
    /// A tuple, a struct or a variant, with the last name of its path, and whether an enum's name
    /// comes before that.
    Fields(&'static str, bool, &'static [(Member, Pattern)]),
    /// An array or a slice: what is before its `..`, the pattern for that, and what is after it.
    Slice(&'static [Pattern], Option<&'static Pattern>, &'static [Pattern]),
    /// `a | b`, and the variables that each binds.
    Or(&'static [Pattern], &'static [(Local, Binding)]),
}

/// How a pattern binds a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Binding {
    /// `x`.
    Plain,
    /// `mut x`.
    Mutable,
    /// `ref x` or `ref mut x`.
    Reference,
}

/// A value in a pattern.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Bound {
    /// A number in decimal, or 0 and 1 for a `bool`.
    Literal(&'static str),
    /// A constant.
    Item(SiteId),
}

/// A field in a pattern.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Member {
    /// By its name or its number.
    Named(&'static str),
    /// After a `..`, by how many fields follow it.
    FromEnd(usize),
}

/// An operator on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the trait of its name")]
pub enum Unary {
    Neg,
    Not,
}

/// An operator on two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the method of its name")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// What volten's library of methods is built on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Intrinsic {
    /// Its argument, as another Rust type.
    Same,
    /// `as`.
    Cast,
    /// The same bits as another number type.
    Bitcast,
    /// An operator on numbers, which reports nothing.
    Arithmetic(Binary),
    /// A function of numbers.
    Math(Math),
    /// The length of an array or a slice.
    Len,
    /// An array of this length, from a function of the index.
    FromFn,
    /// What a function makes of a value and each index below a constant count, in turn.
    Chain,
    /// A struct of the function's results for each field of its other arguments. A number stands for all.
    Lanes,
    /// The numbers in a value, joined by a function.
    FoldLanes,
    /// The first numbers in its second argument, grouped as those in its first are.
    Regroup,
    /// An iterator over its argument.
    Iterate,
    /// An iterator made of another.
    Adapt(Adapter),
    /// An atomic operation through a reference.
    Atomic(Atomic),
    /// Three numbers that tell where the thread is.
    Thread(Coordinates),
    /// Whether the thread is no surplus one.
    InRange,
    /// Keeps a driver from merging or regrouping any of the kernel's float operations.
    Exact,
    /// Orders threads or their accesses to memory.
    Barrier(Barrier),
    /// A reference to a new array in shared memory, with this constant number of elements.
    Scratch,
    /// The item of this index in a [`Parameter::Items`](super::Parameter::Items).
    Get,
    /// The array of the four items from four times this index.
    GetQuad,
    /// Stores an item.
    Set,
    /// Stores four.
    SetQuad,
    /// A value like the first two, whose numbers are made of a function's results for their bits.
    ZipWords,
    /// A subgroup operation.
    Subgroup(Subgroup),
    /// An operation on an image.
    Image(Image),
}

/// A function of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the SPIR-V instruction of its name")]
pub enum Math {
    Abs,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    Sqrt,
    InverseSqrt,
    Exp,
    Exp2,
    Log,
    Log2,
    Pow,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Min,
    Max,
    Fma,
    IsNan,
    BitCount,
    BitReverse,
    FindUMsb,
    /// The upper word of `OpUMulExtended`.
    MulHigh,
}

/// An iterator adapter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the method of its name")]
pub enum Adapter {
    Rev,
    StepBy,
    Enumerate,
    Zip,
    Take,
    Skip,
    Map,
    Filter,
}

/// An atomic operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the SPIR-V instruction of its name")]
pub enum Atomic {
    Load,
    Store,
    Exchange,
    CompareExchange,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// Three numbers that a thread can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coordinates {
    /// Its place among all threads.
    Id,
    /// The number of threads.
    Count,
    /// Its place in its workgroup.
    LocalId,
    /// The place of its workgroup.
    WorkgroupId,
    /// The number of workgroups.
    WorkgroupCount,
    /// The threads in a workgroup.
    WorkgroupSize,
}

/// A subgroup operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the function of its name in `volten::rust::subgroup`")]
pub enum Subgroup {
    Size,
    Lane,
    Id,
    Count,
    Elect,
    All,
    Any,
    Ballot,
    BroadcastFirst,
    Shuffle,
    ShuffleXor,
    ShuffleUp,
    ShuffleDown,
    Sum,
    Product,
    Min,
    Max,
    And,
    Or,
    Xor,
    InclusiveSum,
    ExclusiveSum,
    InclusiveProduct,
    ExclusiveProduct,
}

/// An operation on an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the method of its name on `volten::rust::Texture`")]
pub enum Image {
    Size,
    Levels,
    LoadLevel,
    Store,
    SampleLevel,
    Index,
}

/// What an [`Intrinsic::Barrier`] orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Barrier {
    /// A subgroup, and shared memory.
    Subgroup,
    /// A workgroup, and shared memory.
    Workgroup,
    /// A workgroup, and all memory.
    Storage,
    /// This thread's atomics on buffers, as the whole device sees them. It waits for no other thread.
    Fence,
}
