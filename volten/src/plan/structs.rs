//! Tuples and structs as the inputs and outputs of plans.

use super::ports::{InputSink, Inputs};
use crate::resource::recorder::Recorder;

/// Declares a struct whose named fields are inputs or outputs of a plan.
///
/// The struct is generic in each field, with the declared type as the default. So one name serves
/// for the handles inside the plan, the arguments of a run, the buffers that it returns, and what
/// [`Gpu::read`](crate::Gpu::read) makes of those.
///
/// ```
/// use volten::{Gpu, Handle, Plan};
///
/// volten::ports! {
///     struct Pair { left: Handle<u32>, right: Handle<u32> }
/// }
///
/// let swap = Plan::new(|_, pair: Pair| Ok(Pair { left: pair.right, right: pair.left }));
/// let gpu = Gpu::new()?;
/// let (one, two) = (gpu.upload(&[1])?, gpu.upload(&[2])?);
/// let swapped = swap.job(&gpu).run(Pair { left: &one, right: &two })?;
/// assert_eq!(gpu.read(&swapped)?.left, [2]);
/// # Ok::<(), volten::Error>(())
/// ```
#[macro_export]
macro_rules! ports {
    ($(
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $ty:ty),+ $(,)?
        }
    )+) => {$(
        $(#[$meta])*
        // Each field's type parameter has the field's name.
        #[allow(non_camel_case_types)]
        $visibility struct $name<$($field = $ty),+> {
            $($(#[$field_meta])* $field_visibility $field: $field),+
        }

        #[allow(non_camel_case_types)]
        const _: () = {
            $crate::__structure!([$name<$($field),+>] [$name<$($field::Buffers),+>] [$name<$($field::Host),+>]
                $name { $($field: $field),+ });

            impl<'a, __Recorder: $crate::Recorder, $($field: $crate::Inputs<'a, $ty, __Recorder>),+>
                $crate::Inputs<'a, $name, __Recorder> for $name<$($field),+>
            {
                fn put(self, sink: &mut $crate::__private::InputSink<'a>) {
                    $(self.$field.put(sink);)+
                }
            }

            impl<'a, 'b, __Recorder: $crate::Recorder, $($field),+>
                $crate::Inputs<'a, $name, __Recorder> for &'b $name<$($field),+>
            where
                $(&'b $field: $crate::Inputs<'a, $ty, __Recorder>),+
            {
                fn put(self, sink: &mut $crate::__private::InputSink<'a>) {
                    $($crate::Inputs::<'a, $ty, __Recorder>::put(&self.$field, sink);)+
                }
            }

            impl<'a, 'b, __Recorder: $crate::Recorder, $($field),+>
                $crate::Inputs<'a, $name, __Recorder> for &'b mut $name<$($field),+>
            where
                $(&'b mut $field: $crate::Inputs<'a, $ty, __Recorder>),+
            {
                fn put(self, sink: &mut $crate::__private::InputSink<'a>) {
                    $($crate::Inputs::<'a, $ty, __Recorder>::put(&mut self.$field, sink);)+
                }
            }
        };
    )+};
}

/// Implements `Ports`, `Outputs` and `Readable` field by field. It takes the type, its forms with
/// buffers and with vectors, the struct's name unless it is a tuple, and the fields.
#[doc(hidden)]
#[macro_export]
macro_rules! __structure {
    (@new { $($field:tt: $value:expr),* }) => { ($($value,)*) };
    (@new $name:ident { $($field:tt: $value:expr),* }) => { $name { $($field: $value),* } };
    ([$ty:ty] [$buffers:ty] [$host:ty] $($name:ident)? { $($field:tt: $param:ident),* }) => {
        impl<$($param: $crate::Ports),*> $crate::Ports for $ty {
            fn make(_source: &mut $crate::__private::HandleSource) -> Self {
                $crate::__structure!(@new $($name)? { $($field: $param::make(_source)),* })
            }
        }

        impl<$($param: $crate::Outputs),*> $crate::Outputs for $ty {
            type Buffers = $buffers;

            fn give(self, _sink: &mut $crate::__private::OutputSink) {
                $(self.$field.give(_sink);)*
            }

            fn remake(_source: &mut $crate::__private::HandleSource) -> Self {
                $crate::__structure!(@new $($name)? { $($field: $param::remake(_source)),* })
            }

            fn take(_source: &mut $crate::__private::BufferSource) -> $buffers {
                $crate::__structure!(@new $($name)? { $($field: $param::take(_source)),* })
            }
        }

        impl<$($param: $crate::Readable),*> $crate::Readable for $ty {
            type Host = $host;

            fn list<'a>(&'a self, _sink: &mut $crate::__private::ReadSink<'a>) {
                $(self.$field.list(_sink);)*
            }

            fn collect(&self, _source: &mut $crate::__private::SnapshotSource) -> $crate::Result<$host> {
                ::core::result::Result::Ok(
                    $crate::__structure!(@new $($name)? { $($field: self.$field.collect(_source)?),* })
                )
            }
        }
    };
}

macro_rules! tuples {
    ($(($($index:tt $port:ident $argument:ident),*))*) => {$(
        __structure!([($($port,)*)] [($($port::Buffers,)*)] [($($port::Host,)*)] { $($index: $port),* });

        impl<'a, R: Recorder, $($port, $argument: Inputs<'a, $port, R>),*>
            Inputs<'a, ($($port,)*), R> for ($($argument,)*)
        {
            fn put(self, _sink: &mut InputSink<'a>) {
                $(self.$index.put(_sink);)*
            }
        }

        impl<'a, 'b, R: Recorder, $($port, $argument),*> Inputs<'a, ($($port,)*), R> for &'b ($($argument,)*)
        where
            $(&'b $argument: Inputs<'a, $port, R>),*
        {
            fn put(self, _sink: &mut InputSink<'a>) {
                $((&self.$index).put(_sink);)*
            }
        }

        impl<'a, 'b, R: Recorder, $($port, $argument),*> Inputs<'a, ($($port,)*), R> for &'b mut ($($argument,)*)
        where
            $(&'b mut $argument: Inputs<'a, $port, R>),*
        {
            fn put(self, _sink: &mut InputSink<'a>) {
                $((&mut self.$index).put(_sink);)*
            }
        }
    )*};
}

tuples! {
    ()
    (0 P0 A0)
    (0 P0 A0, 1 P1 A1)
    (0 P0 A0, 1 P1 A1, 2 P2 A2)
    (0 P0 A0, 1 P1 A1, 2 P2 A2, 3 P3 A3)
    (0 P0 A0, 1 P1 A1, 2 P2 A2, 3 P3 A3, 4 P4 A4)
    (0 P0 A0, 1 P1 A1, 2 P2 A2, 3 P3 A3, 4 P4 A4, 5 P5 A5)
    (0 P0 A0, 1 P1 A1, 2 P2 A2, 3 P3 A3, 4 P4 A4, 5 P5 A5, 6 P6 A6)
    (0 P0 A0, 1 P1 A1, 2 P2 A2, 3 P3 A3, 4 P4 A4, 5 P5 A5, 6 P6 A6, 7 P7 A7)
}
