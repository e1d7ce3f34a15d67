//! Matches arguments to a kernel's interface by name, and checks their kind, access and type.

use std::sync::atomic::Ordering;

use volten_compiler::interface::{Access, BlockKind, Grid, Member};

use super::argument::{Argument, Borrowed, RustType};
use super::list::{Contents, List};
use super::{aliases, errors};
use crate::device::{DeviceInfo, Limits};
use crate::error::{ArgumentProblem as Problem, Error, Result};
use crate::ir::{BackendId, Call, Groups, View};
use crate::kernel::{Kernel, Param, Target};
use crate::shape::Shape;

impl Call {
    /// Fills in a default `Call`, for a backend with this identity and this device.
    #[inline]
    pub(crate) fn bind(
        &mut self,
        kernel: &Kernel,
        args: &List,
        owner: BackendId,
        device: &DeviceInfo,
    ) -> Result<()> {
        self.bind_arguments(kernel, args, owner, device)?;
        let params = kernel.params();
        let buffer = params.result.filter(|&at| self.buffers[at].is_none()).map(Target::Buffer);
        let image = params.result_image.filter(|&at| self.images[at].is_none()).map(Target::Image);
        if let Some(result) = buffer.or(image) {
            return Err(errors::missing(kernel, result));
        }
        self.size(kernel, args.size.as_ref(), owner, &device.limits)
    }

    /// As [`Self::bind`], but leaves out the result, of type `ty`, and returns its index and shape.
    pub(super) fn bind_for_result(
        &mut self,
        kernel: &Kernel,
        args: &List,
        ty: RustType,
        owner: BackendId,
        device: &DeviceInfo,
    ) -> Result<(usize, Shape)> {
        let params = kernel.params();
        let index =
            params.result.ok_or_else(|| errors::returns_otherwise(kernel, "call", "returns"))?;
        let storage = &kernel.interface().buffers[index];
        let name = &storage.names[0];
        let param = params.find(name).filter(|param| param.target == Target::Buffer(index));
        check_type(kernel, param, name, ty, AS_BUFFER, || ty.host().check_result(&storage.ty))?;

        self.bind_arguments(kernel, args, owner, device)?;
        if self.buffers[index].is_some() {
            return Err(errors::result_given(kernel, name));
        }
        let shape = self.size_result(kernel, args, owner, &device.limits)?;
        self.needs_adapting |=
            (shape.count() as u64).saturating_mul(ty.size()) > device.limits.max_storage_range;
        Ok((index, shape))
    }

    /// Sizes the call, and returns the shape of its result, which the host must know.
    #[inline]
    pub(super) fn size_result(
        &mut self,
        kernel: &Kernel,
        args: &List,
        owner: BackendId,
        limits: &Limits,
    ) -> Result<Shape> {
        self.size(kernel, args.size.as_ref(), owner, limits)?;
        if !matches!(self.launch.groups, Groups::Direct(_)) {
            return Err(errors::result_of_unknown_size(kernel));
        }
        Ok(self.excess.as_deref().copied().unwrap_or_else(|| self.launch.shape()))
    }

    #[inline]
    pub(super) fn bind_arguments(
        &mut self,
        kernel: &Kernel,
        args: &List,
        owner: BackendId,
        device: &DeviceInfo,
    ) -> Result<()> {
        self.buffers.extend(kernel.params().extents.iter().map(|_| None));
        // A fixed length spares the commonest calls a `memset`.
        self.data.extend_from_slice(&[0; 64]);
        self.data.resize(kernel.params().data_bytes(), 0);
        (self.work, self.needs_adapting) =
            (args.work, args.work > device.limits.max_submission_work);
        let params = kernel.params();
        if kernel.interface().has_images() {
            self.images.resize(kernel.interface().images.len(), None);
            self.samplers.resize(kernel.interface().samplers.len(), None);
        }
        let (limits, given, mut supplied) = (&device.limits, Given::default(), 0);
        let mut binder = Binder { call: self, kernel, args, limits, given };

        for entry in args.entries() {
            let (name, contents) = (|| args.name(entry), &entry.contents);
            let param = args.param(entry, params).ok_or_else(|| errors::unknown(kernel, name()))?;
            if matches!(contents, Argument::Buffer(it) | Argument::Image(it, _) if it.owner != owner)
            {
                return Err(Error::foreign(kernel.name(), name()));
            }
            match param.target {
                Target::Buffer(index) => binder.buffer(param, index, entry.ty, contents)?,
                Target::Member(index) => binder.member(param, index, entry.ty, contents)?,
                Target::Block(index) => binder.block(param, index, entry.ty, contents)?,
                Target::Image(at) => {
                    binder.call.bind_image(kernel, (name(), at), contents, device)?
                }
                Target::Sampler(at) => binder.call.bind_sampler(kernel, (name(), at), contents)?,
            }
            supplied += param.supplies;
        }

        // Nothing has been supplied twice, so the count tells whether to search.
        if supplied < params.required.len() {
            binder.bind_missing(device)?;
        }
        if self.has_images() { self.check_filters(kernel, device) } else { Ok(()) }
    }
}

struct Binder<'a> {
    call: &'a mut Call,
    kernel: &'a Kernel,
    args: &'a List,
    limits: &'a Limits,
    given: Given,
}

impl Binder<'_> {
    /// Binds each required target that has no argument to one given under another of its names.
    #[cold]
    fn bind_missing(&mut self, device: &DeviceInfo) -> Result<()> {
        let (kernel, params) = (self.kernel, self.kernel.params());
        for &target in &params.required {
            let is_given = match target {
                Target::Buffer(index) => self.call.buffers[index].is_some(),
                Target::Member(index) => self.given.contains(index),
                Target::Block(_) => true,
                Target::Image(index) => self.call.images[index].is_some(),
                Target::Sampler(index) => self.call.samplers[index].is_some(),
            };
            if is_given {
                continue;
            }
            let (entry, alias) = aliases::find(kernel, self.args, target)?;
            match (alias.target, params.whole(target)) {
                (Target::Buffer(unused), Target::Buffer(index)) => {
                    self.call.buffers[unused] = None;
                    self.buffer(alias, index, entry.ty, &entry.contents)?;
                }
                (Target::Image(unused), Target::Image(index)) => {
                    self.call.images[unused] = None;
                    self.call.bind_image(kernel, (&alias.name, index), &entry.contents, device)?;
                }
                // A value is copied, so it must have the type of the block that the code reads.
                (_, block @ Target::Block(index)) => {
                    let own = params.names.iter().find(|param| param.target == block);
                    let own = own.ok_or_else(|| errors::missing(kernel, target))?;
                    self.block(own, index, entry.ty, &entry.contents)?;
                }
                _ => return Err(errors::missing(kernel, target)),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn buffer(
        &mut self,
        param: &Param,
        index: usize,
        ty: RustType,
        contents: &Contents,
    ) -> Result<()> {
        let kernel = self.kernel;
        let shader_type = || &kernel.interface().buffers[index].ty;
        let Argument::Buffer(Borrowed { view, is_mutable, .. }) = contents else {
            let reason = format!(
                "expected a buffer of {}, got {}; put it in a buffer first",
                shader_type(),
                contents.kind()
            );
            return Err(self.error(param, Problem::Kind, reason));
        };
        let (extent, slot) = (&kernel.params().extents[index], &mut self.call.buffers[index]);
        if slot.is_some() {
            return Err(errors::repeated(kernel, &param.name));
        }
        *slot = Some(*view);
        if extent.access == Access::Write && !is_mutable {
            let reason = "the kernel writes to it, but it was passed read-only; pass `&mut buffer` or a `SliceMut`";
            return Err(self.error(param, Problem::ReadOnly, reason));
        }
        self.check_type(param, ty, AS_BUFFER, || match (kernel.interface().grid, param.target) {
            // Each name at a binding has a type of its own.
            (Grid::Unguarded, Target::Buffer(named)) => {
                ty.host().check_buffer(&kernel.interface().buffers[named].ty)
            }
            // Shapes count elements here, so both sides must mean the same by one.
            _ => ty.host().check_elements(shader_type()),
        })?;

        let bytes = extent.bound(view).bytes;
        let is_ragged =
            extent.fixed == 0 && extent.stride > ty.size() && !bytes.is_multiple_of(extent.stride);
        if bytes < extent.fixed || is_ragged {
            return Err(errors::wrong_size(kernel, &param.name, shader_type(), view.region.bytes));
        }
        self.call.needs_adapting |= !view.is_bindable(self.limits.storage_alignment)
            | (bytes > self.limits.max_storage_range);
        Ok(())
    }

    #[inline(always)]
    fn member(
        &mut self,
        param: &Param,
        index: usize,
        ty: RustType,
        contents: &Contents,
    ) -> Result<()> {
        let place = &self.kernel.params().members[index];
        let member = || &self.kernel.interface().blocks[place.block].members[place.index];
        self.give(param, index)?;
        let check = || self.check_type(param, ty, AS_VALUE, || ty.host().check_value(&member().ty));
        match contents {
            Argument::Value(bytes) => {
                check()?;
                let to = &mut self.call.data[place.bytes.clone()];
                copy_short(&self.args.value(bytes)[..to.len()], to);
            }
            Argument::Buffer(borrowed) => {
                check()?;
                self.redirect(param, index, borrowed.view, (0, ty.size()))?;
            }
            Argument::Image(..) | Argument::Sampler(_) => {
                return Err(self.no_value(param, contents));
            }
        }
        Ok(())
    }

    /// Has member `index` read from `bytes` bytes at `offset` in the one element of `view`.
    fn redirect(
        &mut self,
        param: &Param,
        index: usize,
        view: View,
        (offset, bytes): (u64, u64),
    ) -> Result<()> {
        if view.shape.count() != 1 {
            let reason = format!(
                "expected a value or a buffer of one element, got a buffer of {}; pass a slice \
                 such as `buffer.slice(..1)`",
                view.shape
            );
            return Err(self.error(param, Problem::Size, reason));
        }
        if index >= 64 {
            let reason = "only a kernel's first 64 scalars can be read from buffers; pass a value";
            return Err(self.error(param, Problem::Kind, reason));
        }
        let is_tail = view.is_tail && offset + bytes == view.region.bytes;
        let view = View { region: view.region.part(offset, bytes), is_tail, ..view };
        self.call.needs_adapting |= !view.is_bindable(self.limits.storage_alignment);
        self.call.redirect(index, view);
        Ok(())
    }

    #[inline(never)]
    fn block(
        &mut self,
        param: &Param,
        index: usize,
        ty: RustType,
        contents: &Contents,
    ) -> Result<()> {
        let params = self.kernel.params();
        let block = &self.kernel.interface().blocks[index];
        let first = params.members.partition_point(|place| place.block < index);
        let as_uniform =
            block.kind == BlockKind::Uniform && matches!(contents, Argument::Buffer(_));
        if !as_uniform && matches!(block.members[..], [Member { offset: 0, .. }]) {
            return self.member(param, first, ty, contents);
        }
        (first..first + block.members.len()).try_for_each(|member| self.give(param, member))?;

        let whole = || block.as_type(&param.name);
        match contents {
            Argument::Value(bytes) => {
                self.check_type(param, ty, AS_VALUE, || ty.host().check_value(&whole()))?;
                let to = &mut self.call.data[params.blocks[index].clone()];
                let bytes = self.args.value(bytes);
                let len = to.len().min(bytes.len());
                to[..len].copy_from_slice(&bytes[..len]);
            }
            &Argument::Buffer(Borrowed { mut view, .. }) if as_uniform => {
                self.check_type(param, ty, AS_BUFFER, || ty.host().check_buffer(&whole()))?;
                let size = u64::from(block.size);
                if view.region.bytes.next_multiple_of(4) < size {
                    return Err(errors::wrong_size(
                        self.kernel,
                        &param.name,
                        &whole(),
                        view.region.bytes,
                    ));
                }
                view.region.bytes = view.region.bytes.min(size);
                self.call.needs_adapting |= !view.is_bindable(self.limits.uniform_alignment);
                self.call.uniforms.push((index, view));
            }
            // Push constants have no descriptor, so each member is read from its part of the buffer.
            &Argument::Buffer(Borrowed { view, .. }) => {
                self.check_type(param, ty, AS_VALUE, || ty.host().check_value(&whole()))?;
                for (member, index) in block.members.iter().zip(first..) {
                    let part = (member.offset.into(), member.ty.size().into());
                    self.redirect(param, index, view, part)?;
                }
            }
            Argument::Image(..) | Argument::Sampler(_) => {
                return Err(self.no_value(param, contents));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn give(&mut self, param: &Param, member: usize) -> Result<()> {
        match self.given.insert(member) {
            true => Ok(()),
            false => Err(errors::repeated(self.kernel, &param.name)),
        }
    }

    #[inline]
    fn check_type(
        &self,
        param: &Param,
        ty: RustType,
        way: usize,
        check: impl FnOnce() -> Result<(), String>,
    ) -> Result<()> {
        check_type(self.kernel, Some(param), &param.name, ty, way, check)
    }

    fn no_value(&self, param: &Param, contents: &Contents) -> Error {
        self.error(param, Problem::Kind, format!("expected a value, got {}", contents.kind()))
    }

    fn error(&self, param: &Param, problem: Problem, reason: impl Into<String>) -> Error {
        Error::argument(self.kernel.name(), &param.name, problem, reason)
    }
}

/// Indices into [`Param::accepted`].
const AS_BUFFER: usize = 0;
const AS_VALUE: usize = 1;

/// Runs `check`, unless this type is the last that passed it.
#[inline]
fn check_type(
    kernel: &Kernel,
    param: Option<&Param>,
    name: &str,
    ty: RustType,
    way: usize,
    check: impl FnOnce() -> Result<(), String>,
) -> Result<()> {
    let accepted = param.map(|param| &param.accepted[way]);
    if accepted.is_some_and(|accepted| accepted.load(Ordering::Relaxed) == ty.key()) {
        return Ok(());
    }
    check().map_err(|reason| Error::argument(kernel.name(), name, Problem::Type, reason))?;
    accepted.inspect(|accepted| accepted.store(ty.key(), Ordering::Relaxed));
    Ok(())
}

/// `copy_from_slice`, without the call for one word.
#[inline]
fn copy_short(from: &[u8], to: &mut [u8]) {
    match (<&[u8; 4]>::try_from(from), <&mut [u8; 4]>::try_from(&mut *to)) {
        (Ok(from), Ok(to)) => *to = *from,
        _ => to.copy_from_slice(from),
    }
}

/// The members that have been given.
#[derive(Default)]
struct Given {
    first: u64,
    later: Vec<usize>,
}

impl Given {
    #[inline]
    fn contains(&self, member: usize) -> bool {
        if member < 64 { self.first >> member & 1 == 1 } else { self.later.contains(&member) }
    }

    /// Whether it is new.
    #[inline]
    fn insert(&mut self, member: usize) -> bool {
        let is_new = !self.contains(member);
        if member < 64 {
            self.first |= 1 << member
        } else {
            self.later.push(member)
        }
        is_new
    }
}
