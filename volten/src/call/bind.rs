//! Matches arguments to a kernel's interface by name, and checks their kind, access and type.

use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::{Call, Groups, layout, mistakes};
use crate::args::{HostType, Lent, List, Loan};
use crate::backend::{BackendId, View};
use crate::kernel::interface::{Access, BlockKind, Grid, Member};
use crate::kernel::{Param, Target};
use crate::types::{Field, Type};
use crate::{ArgumentProblem as Problem, DeviceInfo, Error, Kernel, Limits, Result, Shape};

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
            return Err(mistakes::missing(kernel, result));
        }
        self.size(kernel, args.size.as_ref(), owner, &device.limits)
    }

    /// As [`Self::bind`], but leaves out the result, of type `ty`, and gives its index and shape.
    pub(super) fn bind_for_result(
        &mut self,
        kernel: &Kernel,
        args: &List,
        ty: HostType,
        owner: BackendId,
        device: &DeviceInfo,
    ) -> Result<(usize, Shape)> {
        let params = kernel.params();
        let index =
            params.result.ok_or_else(|| mistakes::returns_otherwise(kernel, "call", "returns"))?;
        let storage = &kernel.interface().buffers[index];
        let name = &storage.names[0];
        let param = params.find(name).filter(|param| param.target == Target::Buffer(index));
        check_type(kernel, param, name, ty, AS_BUFFER, || layout::check_elements(&storage.ty, ty))?;

        self.bind_arguments(kernel, args, owner, device)?;
        if self.buffers[index].is_some() {
            return Err(mistakes::result_given(kernel, name));
        }
        let shape = self.size_result(kernel, args, owner, &device.limits)?;
        check_range(
            kernel,
            name,
            (shape.count() as u64).saturating_mul(ty.size()),
            &device.limits,
        )?;
        Ok((index, shape))
    }

    /// Sizes the call, and gives the shape of its result, which the host must know.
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
            return Err(mistakes::result_of_unknown_size(kernel));
        }
        Ok(self.launch.shape())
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
        if !kernel.interface().has_images()
            && self.follow_route(kernel, args, owner, &device.limits)
        {
            return Ok(());
        }
        self.bind_by_name(kernel, args, owner, device)?;
        if !kernel.interface().has_images() {
            super::route::remember(kernel, args);
        }
        Ok(())
    }

    fn bind_by_name(
        &mut self,
        kernel: &Kernel,
        args: &List,
        owner: BackendId,
        device: &DeviceInfo,
    ) -> Result<()> {
        let params = kernel.params();
        self.buffers.fill(None);
        self.images.resize(kernel.interface().images.len(), None);
        self.samplers.resize(kernel.interface().samplers.len(), None);
        self.data.fill(0);
        let mut binder =
            Binder { call: self, kernel, limits: &device.limits, given: Given::default() };

        for entry in args.entries() {
            let name = args.name(entry);
            let param = params.find(name).filter(|param| !param.is_ambiguous);
            let param = param.ok_or_else(|| mistakes::unknown(kernel, name))?;
            let contents = args.contents(entry);
            if matches!(contents, Lent::Buffer(loan) | Lent::Image(loan, _) if loan.owner != owner)
            {
                return Err(Error::foreign(kernel.name(), name));
            }
            match param.target {
                Target::Buffer(index) => binder.buffer(param, index, entry.ty, contents),
                Target::Member(index) => binder.member(param, index, entry.ty, contents),
                Target::Block(index) => binder.block(param, index, entry.ty, contents),
                Target::Image(at) => binder.call.bind_image(kernel, (name, at), contents, device),
                Target::Sampler(at) => binder.call.bind_sampler(kernel, (name, at), contents),
            }?;
        }

        let is_missing = |target: &&Target| match **target {
            Target::Buffer(index) => binder.call.buffers[index].is_none(),
            Target::Member(index) => !binder.given.contains(index),
            Target::Block(_) => false,
            Target::Image(index) => binder.call.images[index].is_none(),
            Target::Sampler(index) => binder.call.samplers[index].is_none(),
        };
        match params.required.iter().find(is_missing) {
            Some(&target) => Err(mistakes::missing(kernel, target)),
            None if self.has_images() => self.check_filters(kernel, device),
            None => Ok(()),
        }
    }

    /// Has member `index`, which is below 64, read from `view`.
    pub(crate) fn redirect(&mut self, index: usize, view: View) {
        let at = self.redirects.partition_point(|&(other, _)| other < index);
        self.redirects.insert(at, (index, view));
    }
}

struct Binder<'a> {
    call: &'a mut Call,
    kernel: &'a Kernel,
    limits: &'a Limits,
    given: Given,
}

impl Binder<'_> {
    #[inline]
    fn buffer(
        &mut self,
        param: &Param,
        index: usize,
        ty: HostType,
        contents: Lent<'_>,
    ) -> Result<()> {
        let kernel = self.kernel;
        let storage = &kernel.interface().buffers[index];
        let Lent::Buffer(Loan { view, is_mutable, .. }) = contents else {
            let reason = format!(
                "expected a buffer of {}, got {}; put it in a buffer first",
                storage.ty,
                contents.kind()
            );
            return Err(self.mistake(param, Problem::Kind, reason));
        };
        if self.call.buffers[index].replace(view).is_some() {
            return Err(mistakes::repeated(kernel, &param.name));
        }
        if storage.access == Access::Write && !is_mutable {
            let reason = "the kernel writes to it, but it was lent for reading; pass `&mut buffer` or a `SliceMut`";
            return Err(self.mistake(param, Problem::ReadOnly, reason));
        }
        self.check_type(param, ty, AS_BUFFER, || match kernel.interface().grid {
            Grid::Unguarded => layout::check_buffer(&storage.ty, ty),
            // Shapes count elements here, so both sides must mean the same by one.
            _ => layout::check_elements(&storage.ty, ty),
        })?;

        let extent = kernel.params().extents[index];
        let bytes = extent.bound(&view).bytes;
        let is_ragged =
            extent.fixed == 0 && extent.stride > ty.size() && !bytes.is_multiple_of(extent.stride);
        if bytes < extent.fixed || is_ragged {
            return Err(mistakes::wrong_size(kernel, &param.name, &storage.ty, view.region.bytes));
        }
        check_range(kernel, &param.name, bytes, self.limits)?;
        self.call.needs_adapting |= !view.is_bindable(self.limits.storage_alignment);
        Ok(())
    }

    #[inline]
    fn member(
        &mut self,
        param: &Param,
        index: usize,
        ty: HostType,
        contents: Lent<'_>,
    ) -> Result<()> {
        let place = &self.kernel.params().members[index];
        let member = &self.kernel.interface().blocks[place.block].members[place.index];
        self.give(param, index)?;
        let check = || self.check_type(param, ty, AS_VALUE, || layout::check_value(&member.ty, ty));
        match contents {
            Lent::Value(bytes) => {
                check()?;
                let to = &mut self.call.data[place.bytes.clone()];
                to.copy_from_slice(&bytes[..to.len()]);
            }
            Lent::Buffer(loan) => {
                check()?;
                self.redirect(param, index, loan.view, (0, ty.size()))?;
            }
            Lent::Image(..) | Lent::Sampler(_) => return Err(self.no_value(param, contents)),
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
            return Err(self.mistake(param, Problem::Size, reason));
        }
        if index >= 64 {
            let reason = "only a kernel's first 64 scalars can be read from buffers; pass a value";
            return Err(self.mistake(param, Problem::Kind, reason));
        }
        let is_tail = view.is_tail && offset + bytes == view.region.bytes;
        let view = View { region: view.region.part(offset, bytes), is_tail, ..view };
        self.call.needs_adapting |= !view.is_bindable(self.limits.storage_alignment);
        self.call.redirect(index, view);
        Ok(())
    }

    fn block(
        &mut self,
        param: &Param,
        index: usize,
        ty: HostType,
        contents: Lent<'_>,
    ) -> Result<()> {
        let params = self.kernel.params();
        let block = &self.kernel.interface().blocks[index];
        let first = params.members.partition_point(|place| place.block < index);
        let as_uniform = block.kind == BlockKind::Uniform && matches!(contents, Lent::Buffer(_));
        if !as_uniform && matches!(block.members[..], [Member { offset: 0, .. }]) {
            return self.member(param, first, ty, contents);
        }
        (first..first + block.members.len()).try_for_each(|member| self.give(param, member))?;

        let whole = || {
            let field =
                |m: &Member| Field { name: m.name.clone(), offset: m.offset, ty: m.ty.clone() };
            match &block.members[..] {
                [Member { offset: 0, ty, .. }] => ty.clone(),
                all => Type::Struct {
                    name: param.name.clone(),
                    fields: all.iter().map(field).collect(),
                },
            }
        };
        match contents {
            Lent::Value(bytes) => {
                self.check_type(param, ty, AS_VALUE, || layout::check_value(&whole(), ty))?;
                let to = &mut self.call.data[params.blocks[index].clone()];
                let len = to.len().min(bytes.len());
                to[..len].copy_from_slice(&bytes[..len]);
            }
            Lent::Buffer(Loan { mut view, .. }) if as_uniform => {
                self.check_type(param, ty, AS_BUFFER, || layout::check_buffer(&whole(), ty))?;
                let size = u64::from(block.size);
                if view.region.bytes.next_multiple_of(4) < size {
                    return Err(mistakes::wrong_size(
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
            Lent::Buffer(Loan { view, .. }) => {
                self.check_type(param, ty, AS_VALUE, || layout::check_value(&whole(), ty))?;
                for (member, index) in block.members.iter().zip(first..) {
                    let part = (member.offset.into(), member.ty.size().into());
                    self.redirect(param, index, view, part)?;
                }
            }
            Lent::Image(..) | Lent::Sampler(_) => return Err(self.no_value(param, contents)),
        }
        Ok(())
    }

    #[inline]
    fn give(&mut self, param: &Param, member: usize) -> Result<()> {
        match self.given.insert(member) {
            true => Ok(()),
            false => Err(mistakes::repeated(self.kernel, &param.name)),
        }
    }

    #[inline]
    fn check_type(
        &self,
        param: &Param,
        ty: HostType,
        way: usize,
        check: impl FnOnce() -> Result<(), String>,
    ) -> Result<()> {
        check_type(self.kernel, Some(param), &param.name, ty, way, check)
    }

    fn no_value(&self, param: &Param, contents: Lent<'_>) -> Error {
        self.mistake(param, Problem::Kind, format!("expected a value, got {}", contents.kind()))
    }

    fn mistake(&self, param: &Param, problem: Problem, reason: impl Into<String>) -> Error {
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
    ty: HostType,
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

#[inline]
fn check_range(kernel: &Kernel, name: &str, bytes: u64, limits: &Limits) -> Result<()> {
    let allowed = limits.max_storage_range;
    if bytes <= allowed {
        return Ok(());
    }
    Err(Error::Limit {
        what: format!("`{}`: the size in bytes of argument `{name}`", kernel.name()),
        limit: "max_storage_range",
        needed: bytes,
        allowed,
        advice: "process it in slices",
    })
}

/// The members that have been given.
#[derive(Default)]
struct Given {
    first: u128,
    later: SmallVec<[usize; 1]>,
}

impl Given {
    #[inline]
    fn contains(&self, member: usize) -> bool {
        if member < 128 { self.first >> member & 1 == 1 } else { self.later.contains(&member) }
    }

    /// Whether it is new.
    #[inline]
    fn insert(&mut self, member: usize) -> bool {
        let is_new = !self.contains(member);
        if member < 128 {
            self.first |= 1 << member
        } else {
            self.later.push(member)
        }
        is_new
    }
}
