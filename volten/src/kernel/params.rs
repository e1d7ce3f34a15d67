//! Tables that are worked out once for a kernel, so that a call need not search its interface.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use volten_compiler::Type;
use volten_compiler::interface::{Access, BlockKind, Interface, Role, Source};
use volten_types::sort::{sort_by, sort_by_key};

/// How many of a name's bytes its key holds.
const KEY_BYTES: usize = 7;

/// The length of a name and its first bytes. It tells short names apart in one comparison, and that
/// of a literal is a constant.
#[inline(always)]
pub(crate) fn name_key(name: &str) -> u64 {
    let mut key = [0; 8];
    key.iter_mut().zip(name.bytes().take(KEY_BYTES)).for_each(|(to, byte)| *to = byte);
    key[KEY_BYTES] = name.len().min(u8::MAX.into()) as u8;
    u64::from_le_bytes(key)
}

#[derive(Debug)]
pub(crate) struct Params {
    /// Every name that a call can use, best first.
    pub names: Vec<Param>,
    /// For each storage buffer.
    pub extents: Vec<Extent>,
    /// Where each block lies in a call's data, which holds them all in a row.
    pub blocks: Vec<Range<usize>>,
    /// For each member, counted through all blocks.
    pub members: Vec<Place>,
    /// What a call must give, the result aside.
    pub required: Vec<Target>,
    /// The members that volten supplies.
    pub supplied: Vec<(usize, Source)>,
    /// The buffer that a value kernel returns.
    pub result: Option<usize>,
    /// The image that a value kernel returns.
    pub result_image: Option<usize>,
    /// The size of the push block, or 0, and whether there is any other block.
    pub push_bytes: u32,
    pub has_uniforms: bool,
}

/// A name and what it stands for.
#[derive(Debug)]
pub(crate) struct Param {
    pub name: String,
    key: u64,
    pub target: Target,
    /// How many of [`Params::required`] it supplies.
    pub supplies: usize,
    /// Whether another target has as good a claim to the name.
    pub is_ambiguous: bool,
    /// The keys of the host types that last passed the type check, as a buffer and as a value.
    pub accepted: [AtomicU64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Buffer(usize),
    Block(usize),
    Member(usize),
    Image(usize),
    Sampler(usize),
}

/// The sizes that a storage buffer's type allows, and what the code does with it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    /// The bytes before its open array, or all of them if it has none.
    pub fixed: u64,
    /// The stride of its open array, or 0.
    pub stride: u64,
    /// 3 if a descriptor covers whole words, or 0 if the shader counts smaller elements.
    pub word_mask: u64,
    pub access: Access,
}

/// Where a member is.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub block: usize,
    /// Its index in that block.
    pub index: usize,
    /// Its bytes in a call's data.
    pub bytes: Range<usize>,
}

impl Params {
    pub(crate) fn new(interface: &Interface) -> Self {
        // A lower rank wins a name. Members rank just below the first name of a buffer or block.
        let rank = |position: usize| position * 2;
        const MEMBER: usize = 1;
        const QUALIFIED: usize = usize::MAX / 2;
        let mut claims = Vec::new();
        let (mut blocks, mut members) = (Vec::<Range<usize>>::new(), Vec::new());
        let (mut required, mut supplied) = (Vec::new(), Vec::new());

        let mut bind = |target, names: &[String], role, is_required: bool| {
            for (position, name) in names.iter().enumerate() {
                claims.push(((rank(position), !is_required), name.clone(), target));
            }
            if is_required && role != Role::Result {
                required.push(target);
            }
        };
        for (i, buffer) in interface.buffers.iter().enumerate() {
            bind(Target::Buffer(i), &buffer.names, buffer.role, buffer.required);
        }
        for (i, image) in interface.images.iter().enumerate() {
            bind(Target::Image(i), &image.names, image.role, image.required);
        }
        for (i, sampler) in interface.samplers.iter().enumerate() {
            bind(Target::Sampler(i), &sampler.names, Role::Whole, sampler.required);
        }
        for (b, block) in interface.blocks.iter().enumerate() {
            let start = blocks.last().map_or(0, |last| last.end);
            blocks.push(start..start + block.size as usize);
            if block.members.iter().all(|member| member.source == Source::Argument) {
                let is_unused = !block.members.iter().any(|member| member.required);
                for (position, name) in block.names.iter().enumerate() {
                    claims.push(((rank(position), is_unused), name.clone(), Target::Block(b)));
                }
            }
            for (index, member) in block.members.iter().enumerate() {
                let (m, start) = (members.len(), start + member.offset as usize);
                members.push(Place {
                    block: b,
                    index,
                    bytes: start..start + member.ty.size() as usize,
                });
                if member.source != Source::Argument {
                    supplied.push((m, member.source));
                    continue;
                }
                claims.push(((MEMBER, !member.required), member.name.clone(), Target::Member(m)));
                for (position, name) in block.names.iter().enumerate() {
                    let qualified = format!("{name}.{}", member.name);
                    claims.push(((QUALIFIED + position, false), qualified, Target::Member(m)));
                }
                if member.required {
                    required.push(Target::Member(m));
                }
            }
        }

        let supplies = |target| {
            let is_supplied = |&&it: &&Target| match (it, target) {
                (Target::Member(member), Target::Block(block)) => members[member].block == block,
                _ => it == target,
            };
            required.iter().filter(is_supplied).count()
        };
        Self {
            names: settle(claims, supplies),
            extents: interface
                .buffers
                .iter()
                .map(|buffer| Extent::of(&buffer.ty, buffer.access))
                .collect(),
            result: interface.buffers.iter().position(|buffer| buffer.role == Role::Result),
            result_image: interface.images.iter().position(|image| image.role == Role::Result),
            push_bytes: interface.push_bytes(),
            has_uniforms: interface.blocks.iter().any(|block| block.kind == BlockKind::Uniform),
            blocks,
            members,
            required,
            supplied,
        }
    }

    /// `key` is the [`name_key`] of `name`.
    #[inline(always)]
    pub(crate) fn find_by_key<'a>(&self, key: u64, name: impl Fn() -> &'a str) -> Option<&Param> {
        let is_whole = key >> 56 <= KEY_BYTES as u64;
        self.names.iter().find(|param| param.key == key && (is_whole || param.name == name()))
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Param> {
        self.find_by_key(name_key(name), || name)
    }

    /// The block of a member. Any other target is its own.
    pub(crate) fn whole(&self, target: Target) -> Target {
        match target {
            Target::Member(member) => Target::Block(self.members[member].block),
            other => other,
        }
    }

    /// The size of a call's data.
    #[inline]
    pub(crate) fn data_bytes(&self) -> usize {
        self.blocks.last().map_or(0, |last| last.end)
    }
}

/// Gives each name to the claim of the lowest rank.
fn settle<Rank: Ord + Copy>(
    mut claims: Vec<(Rank, String, Target)>,
    supplies: impl Fn(Target) -> usize,
) -> Vec<Param> {
    sort_by(&mut claims, |a, b| (&a.1, a.0).cmp(&(&b.1, b.0)));
    let mut winners: Vec<_> = claims
        .chunk_by(|a, b| a.1 == b.1)
        .map(|rivals| {
            let (rank, ref name, target) = rivals[0];
            let is_ambiguous = rivals.iter().any(|rival| rival.0 == rank && rival.2 != target);
            (
                rank,
                Param {
                    name: name.clone(),
                    key: name_key(name),
                    supplies: supplies(target),
                    target,
                    is_ambiguous,
                    accepted: Default::default(),
                },
            )
        })
        .collect();
    sort_by_key(&mut winners, |&(rank, _)| rank);
    winners.into_iter().map(|(_, param)| param).collect()
}

impl Extent {
    fn of(ty: &Type, access: Access) -> Self {
        let stride = ty.open_array().map_or(0, |(_, stride)| u64::from(stride));
        Self {
            fixed: ty.size().into(),
            stride,
            word_mask: if stride.is_multiple_of(4) { 3 } else { 0 },
            access,
        }
    }
}
