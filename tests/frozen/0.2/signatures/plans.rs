//! Plans and recorders.

use std::sync::Arc;

use bytemuck::Pod;
use volten::rust::{Closure, Elements, Extent};
use volten::{
    Buffer, Counted, Element, Handle, Inputs, Job, Outputs, Plan, Planner, Ports, Recorder, Result,
};

signatures! {
    {'a, I: Ports, O: Outputs, X: Inputs<'a, I>} Job::prepare: fn(&mut Job<I, O>, X) -> Result<()>;

    {I: Ports, O: Outputs} Plan::without_fusion: fn(Plan<I, O>) -> Plan<I, O>;

    {T: Pod} Planner::capture::<T>: fn(&Planner, &Arc<Buffer<T>>) -> Result<Handle<T>>;

    {'a, S: Recorder, I: Elements<S>, T: Element, X: Closure<'a, (I::Item,), T, S>}
        S::map::<I, T>: fn(&S, I, X) -> Result<I::Output<T>>;
    {'a, S: Recorder, I: Elements<S>, X: Closure<'a, (I::Item,), (), S>}
        S::update::<I>: fn(&S, I, X) -> Result<()>;
    {'a, S: Recorder, E: Extent, T: Element, X: Closure<'a, (E::Index,), T, S>}
        S::generate::<E, T>: fn(&S, E, X) -> Result<Buffer<T, S>>;
    {S: Recorder, X: FnMut() -> Result<Buffer<u32, S>>} S::loop_until:
        fn(&S, usize, X) -> Result<Buffer<u32, S>>;
}

traits! {
    {'a, 'b: 'a, T: Pod, R: Recorder} &'b Counted<T, R>: Inputs<'a, Counted<T, Planner>, R>;
    {'a, 'b: 'a, T: Pod, R: Recorder} &'b mut Counted<T, R>: Inputs<'a, Counted<T, Planner>, R>;
    {'a, 'b, R: Recorder} &'b (): Inputs<'a, (), R>;
    {'a, 'b, R: Recorder} &'b mut (): Inputs<'a, (), R>;
    {T: Pod} Counted<T, Planner>: Outputs<Buffers = Counted<T>>, Ports;
}
