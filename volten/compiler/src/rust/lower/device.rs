//! What only a device has: a thread's place, atomics, barriers and subgroups.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, GroupOperation, MemorySemantics, Op, Scope, StorageClass, Word};
use volten_types::{Form, Scalar};

use super::super::syntax::{Atomic, Barrier, Coordinates, Subgroup};
use super::value::{BOOL, Kind, Number, Place, Shape, U32, Value, is_float, is_signed};
use super::{Lowerer, Outcome};
use crate::program::Port;
use crate::spirv::instruction;

pub(super) const TRIPLE: &Form = &Form::Array(&Form::Number, 3);
pub(super) const PIXEL: &Form = &Form::Array(&Form::Number, 4);

/// The instruction for a float, a signed integer or an unsigned one.
fn by_kind(kind: Kind, [float, signed, unsigned]: [Op; 3]) -> Op {
    match kind {
        _ if is_float(kind) => float,
        _ if is_signed(kind) => signed,
        _ => unsigned,
    }
}

impl Lowerer<'_, '_> {
    /// The private variable for `port`, which holds a `ty`.
    pub(super) fn port(&mut self, port: Port, ty: Word) -> Word {
        self.ports.iter().find(|it| it.1 == port).map(|it| it.0).unwrap_or_else(|| {
            let variable = self.code.add_variable(StorageClass::Private, ty);
            self.ports.push((variable, port));
            variable
        })
    }

    pub(super) fn vector_type(&mut self, kind: Kind, len: u32) -> Word {
        let number = self.type_id(kind);
        self.code.vector_type(number, len)
    }

    /// The three numbers in a port.
    pub(super) fn triple(&mut self, port: Port) -> Value {
        let ty = self.vector_type(U32, 3);
        let variable = self.port(port, ty);
        self.load_memory(variable, &[], TRIPLE)
    }

    pub(super) fn coordinates(&mut self, which: Coordinates) -> Value {
        self.triple(match which {
            Coordinates::Id => Port::Gid,
            Coordinates::Count => Port::Threads,
            Coordinates::LocalId => Port::Lid,
            Coordinates::WorkgroupId => Port::Wid,
            Coordinates::WorkgroupCount => Port::Nwg,
            Coordinates::WorkgroupSize => {
                return Value::Array(self.workgroup_size.map(|it| self.uint(it).into()).into());
            }
        })
    }

    pub(super) fn in_range(&mut self) -> Value {
        let bool = self.type_id(BOOL);
        let variable = self.port(Port::InRange, bool);
        self.load_memory(variable, &[], &Form::Number)
    }

    fn scope(&mut self, scope: Scope) -> Operand {
        Operand::IdScope(self.code.uint(scope as u32))
    }

    pub(super) fn barrier(&mut self, kind: Barrier) -> Value {
        use MemorySemantics as M;
        let (scope, memory) = match kind {
            Barrier::Subgroup => (Scope::Subgroup, M::WORKGROUP_MEMORY),
            Barrier::Workgroup => (Scope::Workgroup, M::WORKGROUP_MEMORY),
            Barrier::Storage => {
                (Scope::Workgroup, M::WORKGROUP_MEMORY | M::UNIFORM_MEMORY | M::IMAGE_MEMORY)
            }
            Barrier::Fence => (Scope::Device, M::UNIFORM_MEMORY),
        };
        self.is_fenced |= kind == Barrier::Storage;
        if kind == Barrier::Subgroup {
            self.code.enable(rspirv::spirv::Capability::GroupNonUniform);
        }
        let (scope, semantics) = (self.scope(scope), (memory | M::ACQUIRE_RELEASE).bits());
        let semantics = Operand::IdMemorySemantics(self.code.uint(semantics));
        self.code.push(match kind {
            Barrier::Fence => instruction(Op::MemoryBarrier, [scope, semantics]),
            _ => instruction(Op::ControlBarrier, [scope.clone(), scope, semantics]),
        });
        Value::unit()
    }

    pub(super) fn scratch(&mut self, len: u32) -> Value {
        let cell = self.new_cell_in(StorageClass::Workgroup);
        *cell.shape.borrow_mut() = Shape::Array(len, cell.part(Some(len)));
        Value::reference(Place::Cell(cell, Vec::new()))
    }

    /// A relaxed atomic. A compare-exchange takes the new value, and then the one that it expects.
    pub(super) fn atomic(
        &mut self,
        atomic: Atomic,
        place: &Place,
        operands: &[Number],
    ) -> Outcome<Value> {
        let Place::Memory(variable, path, Some(Form::Number), _) = place else {
            return self.fail(
                "an `Atomic` on a device must be in a buffer, an image or `#[shared]` memory",
            );
        };
        let class = self.code.class_of(*variable);
        let pointer = match class {
            Some(StorageClass::UniformConstant) => self.texel_pointer(*variable, path),
            _ => self.pointer(*variable, path),
        };
        let is_shared = class == Some(StorageClass::Workgroup);
        let kind = operands.first().and_then(|it| it.kind);
        let op = match atomic {
            Atomic::Load => Op::AtomicLoad,
            Atomic::Store => Op::AtomicStore,
            Atomic::Exchange => Op::AtomicExchange,
            Atomic::CompareExchange => Op::AtomicCompareExchange,
            Atomic::Add => by_kind(kind, [Op::AtomicFAddEXT, Op::AtomicIAdd, Op::AtomicIAdd]),
            Atomic::Min => by_kind(kind, [Op::AtomicFMinEXT, Op::AtomicSMin, Op::AtomicUMin]),
            Atomic::Max => by_kind(kind, [Op::AtomicFMaxEXT, Op::AtomicSMax, Op::AtomicUMax]),
            Atomic::And => Op::AtomicAnd,
            Atomic::Or => Op::AtomicOr,
            Atomic::Xor => Op::AtomicXor,
        };
        self.enable_atomic(op, kind);
        let scope = self.scope(if is_shared { Scope::Workgroup } else { Scope::Device });
        let relaxed = Operand::IdMemorySemantics(self.code.uint(0));
        let mut all = vec![Operand::IdRef(pointer), scope, relaxed.clone()];
        all.extend((atomic == Atomic::CompareExchange).then_some(relaxed));
        all.extend(operands.iter().map(|it| Operand::IdRef(it.id)));
        if atomic == Atomic::Store {
            self.code.push(instruction(op, all));
            return Ok(Value::unit());
        }
        let old = self.code.emit_with(op, self.code.pointee(pointer), all);
        self.enable_atomic(op, self.kind_of(old));
        Ok(self.with_form(old, &Form::Number))
    }

    fn enable_atomic(&mut self, op: Op, kind: Kind) {
        use rspirv::spirv::Capability as C;
        self.code.enable(match (kind, op) {
            (Some(Scalar::U64 | Scalar::I64), _) => C::Int64Atomics,
            (Some(Scalar::F32), Op::AtomicFAddEXT) => C::AtomicFloat32AddEXT,
            (Some(Scalar::F64), Op::AtomicFAddEXT) => C::AtomicFloat64AddEXT,
            (Some(Scalar::F32), Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => C::AtomicFloat32MinMaxEXT,
            (Some(Scalar::F64), Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => C::AtomicFloat64MinMaxEXT,
            _ => C::Shader,
        });
    }

    pub(super) fn subgroup(&mut self, op: Subgroup, arguments: &[Value]) -> Outcome<Value> {
        self.code.enable(rspirv::spirv::Capability::GroupNonUniform);
        let built_in = match op {
            Subgroup::Size => BuiltIn::SubgroupSize,
            Subgroup::Lane => BuiltIn::SubgroupLocalInvocationId,
            Subgroup::Id => BuiltIn::SubgroupId,
            Subgroup::Count => BuiltIn::NumSubgroups,
            _ => {
                return self
                    .lanes(arguments, &mut |this, numbers| Ok(this.across_lanes(op, numbers)));
            }
        };
        let uint = self.type_id(U32);
        Ok(Number::uint(self.code.load_built_in(built_in, uint)).into())
    }

    fn across_lanes(&mut self, subgroup: Subgroup, numbers: &[Number]) -> Value {
        use GroupOperation::{ExclusiveScan, InclusiveScan, Reduce};
        use Subgroup as S;
        let kind = numbers.first().and_then(|it| it.kind);
        let sum = by_kind(
            kind,
            [Op::GroupNonUniformFAdd, Op::GroupNonUniformIAdd, Op::GroupNonUniformIAdd],
        );
        let product = by_kind(
            kind,
            [Op::GroupNonUniformFMul, Op::GroupNonUniformIMul, Op::GroupNonUniformIMul],
        );
        let (op, operation) = match subgroup {
            S::All => (Op::GroupNonUniformAll, None),
            S::Any => (Op::GroupNonUniformAny, None),
            S::Ballot => (Op::GroupNonUniformBallot, None),
            S::BroadcastFirst => (Op::GroupNonUniformBroadcastFirst, None),
            S::Shuffle => (Op::GroupNonUniformShuffle, None),
            S::ShuffleXor => (Op::GroupNonUniformShuffleXor, None),
            S::ShuffleUp => (Op::GroupNonUniformShuffleUp, None),
            S::ShuffleDown => (Op::GroupNonUniformShuffleDown, None),
            S::Sum => (sum, Some(Reduce)),
            S::InclusiveSum => (sum, Some(InclusiveScan)),
            S::ExclusiveSum => (sum, Some(ExclusiveScan)),
            S::Product => (product, Some(Reduce)),
            S::InclusiveProduct => (product, Some(InclusiveScan)),
            S::ExclusiveProduct => (product, Some(ExclusiveScan)),
            S::Min => (
                by_kind(
                    kind,
                    [Op::GroupNonUniformFMin, Op::GroupNonUniformSMin, Op::GroupNonUniformUMin],
                ),
                Some(Reduce),
            ),
            S::Max => (
                by_kind(
                    kind,
                    [Op::GroupNonUniformFMax, Op::GroupNonUniformSMax, Op::GroupNonUniformUMax],
                ),
                Some(Reduce),
            ),
            S::And => (Op::GroupNonUniformBitwiseAnd, Some(Reduce)),
            S::Or => (Op::GroupNonUniformBitwiseOr, Some(Reduce)),
            S::Xor => (Op::GroupNonUniformBitwiseXor, Some(Reduce)),
            S::Elect | S::Size | S::Lane | S::Id | S::Count => (Op::GroupNonUniformElect, None),
        };
        let mut operands = vec![self.scope(Scope::Subgroup)];
        operands.extend(operation.map(Operand::from));
        operands.extend(numbers.iter().map(|it| Operand::IdRef(it.id)));
        let (ty, form) = match subgroup {
            S::Ballot => (self.vector_type(U32, 4), PIXEL),
            _ => (self.type_id(kind), &Form::Number),
        };
        let result = self.code.emit_with(op, ty, operands);
        let capability = self.code.def(result).class.capabilities[0];
        self.code.enable(capability);
        self.with_form(result, form)
    }
}
