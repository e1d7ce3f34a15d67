//! What a caller must know of a kernel: what it binds, what it touches and what it needs.
//!
//! Every binding is in descriptor set 0, numbered densely in this order:
//!
//! 1. [`Interface::buffers`], as storage buffers;
//! 2. the uniform blocks of [`Interface::blocks`], as uniform buffers;
//! 3. [`Interface::images`], then [`Interface::samplers`];
//! 4. the push block as a storage buffer, if [`Variant::spill_push`];
//! 5. a storage buffer for each bit of [`Variant::redirected`], lowest first;
//! 6. the table of addresses, if [`Variant::addressed`] has any;
//! 7. the window, if [`Variant::windowed`];
//! 8. the debug buffer, if the variant has [`Probes`];
//! 9. the constant tables, from [`lower_with_table_buffer`](crate::Program::lower_with_table_buffer).

use volten_types::{Dimension, Features, Format, Scalar};

use crate::types::{Field, Type};

/// The most storage buffers that a kernel may have, so that a `u64` holds a set of them.
pub(crate) const MAX_BUFFERS: usize = 64;

/// The most images that a kernel may have, and the most samplers.
pub(crate) const MAX_IMAGES: usize = 64;

/// The outside of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interface {
    /// The storage buffers.
    pub buffers: Vec<Storage>,
    /// The uniform blocks, then the push block if there is one.
    pub blocks: Vec<Block>,
    /// The images.
    pub images: Vec<ImageSlot>,
    /// The samplers that are bound on their own.
    pub samplers: Vec<SamplerSlot>,
    /// The threads of a workgroup along each axis.
    pub workgroup_size: [u32; 3],
    /// The size of its shared memory.
    pub shared_bytes: u64,
    /// What it needs of a device.
    pub features: Features,
    /// How threads become workgroups.
    pub grid: Grid,
    /// What has the shape that is the default thread count.
    pub threads: Option<Shaped>,
}

/// A binding that has a shape, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shaped {
    /// A storage buffer.
    Buffer(usize),
    /// An image.
    Image(usize),
}

impl Interface {
    /// The size of the push block, or 0.
    #[inline]
    pub fn push_bytes(&self) -> u32 {
        self.blocks
            .last()
            .filter(|block| block.kind == BlockKind::Push)
            .map_or(0, |block| block.size)
    }

    pub(crate) fn first_image_binding(&self) -> usize {
        let uniforms = self.blocks.iter().filter(|block| block.kind == BlockKind::Uniform);
        self.buffers.len() + uniforms.count()
    }

    /// The index of the image at a binding.
    pub(crate) fn image_at(&self, binding: usize) -> Option<usize> {
        binding.checked_sub(self.first_image_binding()).filter(|&index| index < self.images.len())
    }

    /// The first of the [`Variant::extra_bindings`].
    pub(crate) fn first_extra_binding(&self) -> u32 {
        (self.first_image_binding() + self.images.len() + self.samplers.len()) as u32
    }

    /// Whether it has images or samplers.
    #[inline]
    pub fn has_images(&self) -> bool {
        !self.images.is_empty() || !self.samplers.is_empty()
    }

    /// The members of all blocks, in the order in which [`Variant::redirected`] counts them.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.blocks.iter().flat_map(|block| &block.members)
    }
}

/// A storage buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Storage {
    /// The names that it answers to, best first: the instance's, its only member's, the block's.
    /// Never empty.
    pub names: Vec<String>,
    /// What the buffer holds. A block with one member is that member, so mostly an open array.
    pub ty: Type,
    /// What the code does with it.
    pub access: Access,
    /// How threads map to its elements.
    pub role: Role,
    /// Whether a call must give it. A complete shader's unused bindings are optional.
    pub required: bool,
}

/// An image.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageSlot {
    /// Best first. Never empty.
    pub names: Vec<String>,
    /// How it is bound.
    pub kind: ImageKind,
    /// Its axes.
    pub dimension: Dimension,
    /// The type in which the code sees a channel: `f32`, `u32` or `i32`.
    pub scalar: Scalar,
    /// What the code does with it.
    pub access: Access,
    /// As for a buffer, with a pixel for an element and the thread at its coordinates.
    pub role: Role,
    /// Whether the code reads it through a sampler, and not only pixel by pixel.
    pub is_filtered: bool,
    /// Whether a call must give it. If not, no function of the module refers to it.
    pub required: bool,
}

/// How an image is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageKind {
    /// A storage image, always through a view that is not sRGB.
    ///
    /// `Rgba8` also takes an `Srgba8` image, whose stored values it sees. Code that is marked
    /// `Srgba8` converts by itself, and takes nothing else. So it is with `Bgra8` and `Sbgra8`. Code that
    /// names no format takes any.
    Storage(Option<Format>),
    /// A sampled image of any format that has its type of channel.
    Sampled,
    /// The same, with its sampler in one binding.
    Combined,
}

/// A sampler that is bound on its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SamplerSlot {
    /// Best first. Never empty.
    pub names: Vec<String>,
    /// As for an image.
    pub required: bool,
}

/// What the code does with a buffer or an image, whatever its declaration says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Access {
    /// Nothing, or it asks only for the length.
    None,
    /// It only reads.
    Read,
    /// It writes, and may read as well.
    Write,
}

/// How threads map to the elements of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Any thread may touch any element.
    Whole,
    /// Thread `i`, counted with x fastest, touches element `i` alone.
    Each,
    /// Thread `i` overwrites every byte of element `i` and reads nothing. At most one a kernel.
    Result,
}

/// A uniform block or the push constants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Block {
    /// The names under which it can be given whole, best first. May be empty.
    pub names: Vec<String>,
    /// Where it lives.
    pub kind: BlockKind,
    /// The end of its last member, rounded up to 4.
    pub size: u32,
    /// A uniform that is no struct, such as WGSL's `var<uniform> k: f32`, is one member.
    pub members: Vec<Member>,
}

impl Block {
    /// Its type as one value: that of its only member, or a struct called `name`.
    pub fn as_type(&self, name: &str) -> Type {
        let field = |m: &Member| Field { name: m.name.clone(), offset: m.offset, ty: m.ty.clone() };
        match &self.members[..] {
            [Member { offset: 0, ty, .. }] => ty.clone(),
            all => Type::Struct { name: name.to_owned(), fields: all.iter().map(field).collect() },
        }
    }
}

/// Where a block lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BlockKind {
    /// In a uniform buffer.
    Uniform,
    /// In the push constants.
    Push,
}

/// A member of a block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its name.
    pub name: String,
    /// Where it starts in its block.
    pub offset: u32,
    /// Its type.
    pub ty: Type,
    /// Who supplies it.
    pub source: Source,
    /// Whether a call must give it. A complete shader's unused members are optional.
    pub required: bool,
}

/// Who supplies a member. What volten supplies is one to three `u32`s, x first: as many as fit
/// the member's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// The caller.
    Argument,
    /// The thread count.
    Threads,
    /// The workgroup count of the whole call.
    Groups,
    /// The workgroup at which this dispatch starts. Zero unless a call exceeds the device's group
    /// limit and is split.
    FirstGroup,
    /// The shape of a buffer, by its index, with 1 for each axis that it lacks.
    Shape(usize),
    /// How many elements each invocation handles: 1, or the `batch` of [`Grid::Linear`].
    Batch,
}

/// How a thread count becomes workgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grid {
    /// A complete shader: each axis is rounded up to whole workgroups, and it guards itself.
    Unguarded,
    /// Each axis is rounded up to whole workgroups, and volten's guard handles the surplus.
    Tiled,
    /// All threads in a row along x. A workgroup covers `workgroup_size[0]` of them, times `batch`
    /// when the call is large.
    #[non_exhaustive]
    Linear {
        /// The elements that an invocation handles in a large call.
        batch: u32,
    },
}

impl Grid {
    /// Whether it is that of a map whose only loop runs over a batch of threads.
    pub fn is_batched(self) -> bool {
        matches!(self, Self::Linear { batch: 2.. })
    }
}

/// What a device or a call changes in a kernel's code. Each variant is a pipeline of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Variant {
    /// The device lacks robustBufferAccess2, so the code itself makes out-of-range reads of buffers
    /// give zero and drops such writes and atomics.
    pub guard_storage: bool,
    /// The push block is too large for the device, and is read from a storage buffer.
    pub spill_push: bool,
    /// The members, counted as [`Interface::members`] does, that are read from the start of a
    /// storage buffer of their own, laid out as in their block.
    pub redirected: u64,
    /// The buffers whose open array has length 0 whatever is bound. Set only with `guard_storage`,
    /// for devices that cannot bind nothing.
    pub empty: u64,
    /// The buffers that are reached by their device addresses, and not through their bindings. A
    /// storage buffer holds two `u64`s for each, lowest first: its address, which is a multiple of
    /// [`ADDRESS_ALIGNMENT`](crate::ADDRESS_ALIGNMENT), and its size in bytes. The code then needs
    /// 64-bit integers and device addresses.
    pub addressed: u64,
    /// The device returns zero for a pixel outside any of the images, so the code need not.
    pub trusts_loads: bool,
    /// The dispatch's workgroups, counted with x fastest, stand for a run of those of a larger grid.
    /// A storage buffer holds five `u32`s: that grid's size on each axis, the first of the run, and
    /// its length. Workgroups past the run do nothing.
    pub windowed: bool,
    /// A storage buffer holds a `u32`. Unless that is zero, the dispatch does nothing.
    pub gated: bool,
    /// The code has been [folded](crate::Program::folded) for a large call. Lowering takes no notice.
    pub folded: bool,
    /// What the code records.
    pub probes: Probes,
}

impl Variant {
    /// How many storage buffers it adds to those of the interface.
    pub fn extra_bindings(self) -> u32 {
        u32::from(self.spill_push)
            + self.redirected.count_ones()
            + u32::from(self.addressed != 0)
            + u32::from(self.windowed)
            + u32::from(self.gated)
            + u32::from(self.probes.any())
    }
}

/// What code records in the debug buffer. A dispatch has what both its kernel and its device ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Probes {
    /// Log statements.
    pub logs: bool,
    /// Accesses that are out of range, and loops that the driver cuts short.
    pub checks: bool,
    /// A thread count that cannot be run. Code that has such a report always makes it.
    pub errors: bool,
}

impl Probes {
    /// Logs, checks, both or neither.
    pub const fn new(logs: bool, checks: bool) -> Self {
        Self { logs, checks, errors: false }
    }

    /// Whether it records anything.
    #[inline]
    pub fn any(self) -> bool {
        self.logs | self.checks | self.errors
    }

    /// What a kernel records on a device that asks for `other`.
    #[inline]
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            logs: self.logs & other.logs,
            checks: self.checks & other.checks,
            errors: self.errors | other.errors,
        }
    }
}
