//! Plans.

use std::convert::identity;
use std::fmt::{Debug, Display};
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};

use bytemuck::Pod;
use volten::{
    Buffer, DeviceInfo, Explanation, Finished, Gpu, Handle, Image, ImageHandle, Inputs, Job,
    Kernel, LazyKernel, Outputs, Param, Plan, Planner, Ports, Recorder, Result, Slice, SliceMut,
    Until,
};

signatures! {
    Explanation::dispatches: fn(&Explanation) -> usize;
    Explanation::levels: fn(&Explanation) -> usize;
    Explanation::barriers: fn(&Explanation) -> usize;
    Explanation::pruned: fn(&Explanation) -> usize;
    Explanation::temporary_bytes: fn(&Explanation) -> u64;
    Explanation::to_dot: fn(&Explanation) -> String;

    {T} identity: fn(Handle<T>) -> Buffer<T, Planner>;

    identity: fn(ImageHandle) -> Image<Planner>;

    {'a, I: Ports, O: Outputs, X: Inputs<'a, I>} Job::run:
        fn(&mut Job<I, O>, X) -> Result<O::Buffers>;
    {'a, I: Ports, O: Outputs, X: Inputs<'a, I>} Job::explain:
        fn(&mut Job<I, O>, X) -> Result<Explanation>;

    {X: Fn(&DeviceInfo) -> Result<Kernel> + Send + Sync + 'static} LazyKernel::new:
        fn(X) -> LazyKernel;
    LazyKernel::get: fn(&LazyKernel, &DeviceInfo) -> Result<Kernel>;

    {I: Ports, O: Outputs, X: Fn(&Planner, I) -> Result<O> + Send + Sync + 'static} Plan::new:
        fn(X) -> Plan<I, O>;
    {I: Ports, O: Outputs} Plan::named: fn(Plan<I, O>, &str) -> Plan<I, O>;
    {I: Ports, O: Outputs} Plan::job: fn(&Plan<I, O>, &Gpu) -> Job<I, O>;

    {'a, I: Ports, O: Outputs, X: Inputs<'a, I, Planner>} Planner::apply::<I, O>:
        fn(&Planner, &Plan<I, O>, X) -> Result<O>;

    {F: FnMut(&[T]) -> bool, T} Until::new::<T>: fn(usize, F) -> Until<F>;
    {F} Until::every: fn(Until<F>, usize) -> Until<F>;
}

fields! {
    {S} Finished<S> { state: S, steps: usize, passed: bool }
}

traits! {
    Explanation: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Display, Debug;

    {S: Send} Finished<S>: Send;
    {S: Sync} Finished<S>: Sync;
    {S: Unpin} Finished<S>: Unpin;
    {S: UnwindSafe} Finished<S>: UnwindSafe;
    {S: RefUnwindSafe} Finished<S>: RefUnwindSafe;
    {S: Debug} Finished<S>: Debug;

    {'a, 'b: 'a, R: Recorder} &'b Image<R>: Inputs<'a, Image<Planner>, R>;
    {'a, 'b: 'a, R: Recorder} &'b mut Image<R>: Inputs<'a, Image<Planner>, R>;
    {'a, 'b: 'a, T: Pod, R: Recorder} &'b Buffer<T, R>:
        Inputs<'a, Buffer<T, Planner>, R>, Inputs<'a, Param<T>, R>;
    {'a, 'b: 'a, T: Pod, R: Recorder} Slice<'b, T, R>:
        Inputs<'a, Buffer<T, Planner>, R>, Inputs<'a, Param<T>, R>;
    {'a, 'b: 'a, T: Pod, R: Recorder} &'b mut Buffer<T, R>: Inputs<'a, Buffer<T, Planner>, R>;
    {'a, 'b: 'a, T: Pod, R: Recorder} SliceMut<'b, T, R>: Inputs<'a, Buffer<T, Planner>, R>;
    {'a, 'b: 'a, T: Pod} &'b Param<T>: Inputs<'a, Param<T>, Planner>;
    {'a, T: Pod, R: Recorder} T: Inputs<'a, Param<T>, R>;
    {'a, P, R: Recorder, A: Inputs<'a, P, R>} Vec<A>: Inputs<'a, Vec<P>, R>;
    {'a, P, R: Recorder, A: Inputs<'a, P, R>, const N: usize} [A; N]: Inputs<'a, [P; N], R>;
    {'a, R: Recorder} (): Inputs<'a, (), R>;
    {'a, R: Recorder, P0, A0: Inputs<'a, P0, R>} (A0,): Inputs<'a, (P0,), R>;
    {'a, R: Recorder, P0, A0: Inputs<'a, P0, R>, P1, A1: Inputs<'a, P1, R>} (A0, A1):
        Inputs<'a, (P0, P1), R>;
    {'a, R: Recorder, P0, A0: Inputs<'a, P0, R>, P1, A1: Inputs<'a, P1, R>, P2,
        A2: Inputs<'a, P2, R>} (A0, A1, A2): Inputs<'a, (P0, P1, P2), R>;
    {'a, R: Recorder, P0, A0: Inputs<'a, P0, R>, P1, A1: Inputs<'a, P1, R>, P2,
        A2: Inputs<'a, P2, R>, P3, A3: Inputs<'a, P3, R>} (A0, A1, A2, A3):
        Inputs<'a, (P0, P1, P2, P3), R>;
    {'a, R: Recorder, P0, A0: Inputs<'a, P0, R>, P1, A1: Inputs<'a, P1, R>, P2,
        A2: Inputs<'a, P2, R>, P3, A3: Inputs<'a, P3, R>, P4, A4: Inputs<'a, P4, R>}
        (A0, A1, A2, A3, A4): Inputs<'a, (P0, P1, P2, P3, P4), R>;
    {'a, R: Recorder, P0, A0: Inputs<'a, P0, R>, P1, A1: Inputs<'a, P1, R>, P2,
        A2: Inputs<'a, P2, R>, P3, A3: Inputs<'a, P3, R>, P4, A4: Inputs<'a, P4, R>, P5,
        A5: Inputs<'a, P5, R>} (A0, A1, A2, A3, A4, A5): Inputs<'a, (P0, P1, P2, P3, P4, P5), R>;
    {'a, R: Recorder, P0, A0: Inputs<'a, P0, R>, P1, A1: Inputs<'a, P1, R>, P2,
        A2: Inputs<'a, P2, R>, P3, A3: Inputs<'a, P3, R>, P4, A4: Inputs<'a, P4, R>, P5,
        A5: Inputs<'a, P5, R>, P6, A6: Inputs<'a, P6, R>} (A0, A1, A2, A3, A4, A5, A6):
        Inputs<'a, (P0, P1, P2, P3, P4, P5, P6), R>;
    {'a, R: Recorder, P0, A0: Inputs<'a, P0, R>, P1, A1: Inputs<'a, P1, R>, P2,
        A2: Inputs<'a, P2, R>, P3, A3: Inputs<'a, P3, R>, P4, A4: Inputs<'a, P4, R>, P5,
        A5: Inputs<'a, P5, R>, P6, A6: Inputs<'a, P6, R>, P7, A7: Inputs<'a, P7, R>}
        (A0, A1, A2, A3, A4, A5, A6, A7): Inputs<'a, (P0, P1, P2, P3, P4, P5, P6, P7), R>;

    {I, O} Job<I, O>: Send, Sync, Unpin, Debug;

    LazyKernel: Send, Sync, Unpin, Clone, Debug;

    {T: Pod} Handle<T>: Outputs<Buffers = Buffer<T>>;
    ImageHandle: Outputs<Buffers = Image>;
    {O: Outputs} Vec<O>: Outputs<Buffers = Vec<O::Buffers>>;
    {O: Outputs, const N: usize} [O; N]: Outputs<Buffers = [O::Buffers; N]>;
    (): Outputs<Buffers = ()>;
    {P0: Outputs} (P0,): Outputs<Buffers = (P0::Buffers,)>;
    {P0: Outputs, P1: Outputs} (P0, P1): Outputs<Buffers = (P0::Buffers, P1::Buffers)>;
    {P0: Outputs, P1: Outputs, P2: Outputs} (P0, P1, P2):
        Outputs<Buffers = (P0::Buffers, P1::Buffers, P2::Buffers)>;
    {P0: Outputs, P1: Outputs, P2: Outputs, P3: Outputs} (P0, P1, P2, P3):
        Outputs<Buffers = (P0::Buffers, P1::Buffers, P2::Buffers, P3::Buffers)>;
    {P0: Outputs, P1: Outputs, P2: Outputs, P3: Outputs, P4: Outputs} (P0, P1, P2, P3, P4):
        Outputs<Buffers = (P0::Buffers, P1::Buffers, P2::Buffers, P3::Buffers, P4::Buffers)>;
    {P0: Outputs, P1: Outputs, P2: Outputs, P3: Outputs, P4: Outputs, P5: Outputs}
        (P0, P1, P2, P3, P4, P5):
        Outputs<Buffers = (P0::Buffers, P1::Buffers, P2::Buffers, P3::Buffers, P4::Buffers,
            P5::Buffers)>;
    {P0: Outputs, P1: Outputs, P2: Outputs, P3: Outputs, P4: Outputs, P5: Outputs, P6: Outputs}
        (P0, P1, P2, P3, P4, P5, P6):
        Outputs<Buffers = (P0::Buffers, P1::Buffers, P2::Buffers, P3::Buffers, P4::Buffers,
            P5::Buffers, P6::Buffers)>;
    {P0: Outputs, P1: Outputs, P2: Outputs, P3: Outputs, P4: Outputs, P5: Outputs, P6: Outputs,
        P7: Outputs} (P0, P1, P2, P3, P4, P5, P6, P7):
        Outputs<Buffers = (P0::Buffers, P1::Buffers, P2::Buffers, P3::Buffers, P4::Buffers,
            P5::Buffers, P6::Buffers, P7::Buffers)>;

    {T} Param<T>: Send, Sync, Unpin, Deref<Target = Buffer<T, Planner>>;
    {T: Debug} Param<T>: Debug;

    {I, O} Plan<I, O>: Send, Sync, Unpin, Clone, Debug;

    Planner: Send, Sync, Unpin, Clone, Debug;

    {T: Pod} Handle<T>: Ports;
    {T: Pod} Param<T>: Ports;
    ImageHandle: Ports;
    {P: Ports} Vec<P>: Ports;
    {P: Ports, const N: usize} [P; N]: Ports;
    (): Ports;
    {P0: Ports} (P0,): Ports;
    {P0: Ports, P1: Ports} (P0, P1): Ports;
    {P0: Ports, P1: Ports, P2: Ports} (P0, P1, P2): Ports;
    {P0: Ports, P1: Ports, P2: Ports, P3: Ports} (P0, P1, P2, P3): Ports;
    {P0: Ports, P1: Ports, P2: Ports, P3: Ports, P4: Ports} (P0, P1, P2, P3, P4): Ports;
    {P0: Ports, P1: Ports, P2: Ports, P3: Ports, P4: Ports, P5: Ports} (P0, P1, P2, P3, P4, P5):
        Ports;
    {P0: Ports, P1: Ports, P2: Ports, P3: Ports, P4: Ports, P5: Ports, P6: Ports}
        (P0, P1, P2, P3, P4, P5, P6): Ports;
    {P0: Ports, P1: Ports, P2: Ports, P3: Ports, P4: Ports, P5: Ports, P6: Ports, P7: Ports}
        (P0, P1, P2, P3, P4, P5, P6, P7): Ports;

    {F: Send} Until<F>: Send;
    {F: Sync} Until<F>: Sync;
    {F: Unpin} Until<F>: Unpin;
    {F: UnwindSafe} Until<F>: UnwindSafe;
    {F: RefUnwindSafe} Until<F>: RefUnwindSafe;
    {F} Until<F>: Debug;
}
