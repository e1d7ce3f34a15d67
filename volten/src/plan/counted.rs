//! [`Counted`] elements as the inputs and outputs of plans: the buffer, and then the count.

use std::sync::Arc;

use bytemuck::Pod;

use super::Handle;
use super::Planner;
use super::ports::{BufferSource, HandleSource, InputSink, Inputs, OutputSink, Outputs, Ports};
use crate::ir::ResourceDesc;
use crate::resource::buffer::Buffer;
use crate::resource::counted::Counted;
use crate::resource::recorder::Recorder;

impl<T: Pod> Ports for Counted<T, Planner> {
    fn make(source: &mut HandleSource) -> Self {
        Self::from_parts(Handle::make(source), Arc::new(Handle::make(source)))
    }
}

impl<T: Pod> Outputs for Counted<T, Planner> {
    type Buffers = Counted<T>;

    fn give(self, sink: &mut OutputSink) {
        let (items, count) = self.into_raw_parts();
        items.give(sink);
        let count = count.as_slice();
        let memory = count.recorder().share(count.region().memory, ResourceDesc::Bytes(4));
        Buffer::<u32, _>::from_memory(memory, 1.into()).give(sink);
    }

    fn remake(source: &mut HandleSource) -> Self {
        Self::make(source)
    }

    fn take(source: &mut BufferSource) -> Counted<T> {
        Counted::from_parts(Handle::take(source), Arc::new(Handle::take(source)))
    }
}

impl<'a, 'b: 'a, T: Pod, R: Recorder> Inputs<'a, Counted<T, Planner>, R> for &'b Counted<T, R> {
    fn put(self, sink: &mut InputSink<'a>) {
        Inputs::<Handle<T>, R>::put(self.items(), sink);
        Inputs::<Handle<u32>, R>::put(self.count(), sink);
    }
}

impl<'a, 'b: 'a, T: Pod, R: Recorder> Inputs<'a, Counted<T, Planner>, R> for &'b mut Counted<T, R> {
    fn put(self, sink: &mut InputSink<'a>) {
        let (items, count) = self.split_mut();
        Inputs::<Handle<T>, R>::put(items, sink);
        Inputs::<Handle<u32>, R>::put(count, sink);
    }
}
