//! A thread's coordinates.

use volten_macros::twin;

use crate::shape::Shape;

/// A thread's coordinates. For this parameter a kernel's `call` and `run` take the thread count: a
/// `usize`, a `[usize; 2]`, a `[usize; 3]`, a [`Shape`] or [`Threads`](crate::rust::Threads).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    id: [usize; 3],
    count: [usize; 3],
}

impl Thread {
    /// Every thread of a call, with x fastest, to run a kernel on the CPU.
    pub fn all(count: impl Into<Shape>) -> impl Iterator<Item = Self> {
        let shape = count.into();
        let count @ [width, height, _] = shape.dims();
        (0..shape.count()).map(move |at| Self {
            id: [at % width, at / width % height, at / width / height],
            count,
        })
    }

    /// Its coordinates in the whole call: the global invocation id.
    pub fn id(self) -> [usize; 3] {
        self.id
    }

    /// Its x coordinate.
    pub fn x(self) -> usize {
        self.id[0]
    }

    /// Its y coordinate.
    pub fn y(self) -> usize {
        self.id[1]
    }

    /// Its z coordinate.
    pub fn z(self) -> usize {
        self.id[2]
    }

    /// Its linear index among all threads, with x fastest.
    pub fn index(self) -> usize {
        self.id[0] + self.count[0] * (self.id[1] + self.count[1] * self.id[2])
    }

    /// The number of threads along each axis.
    pub fn count(self) -> [usize; 3] {
        self.count
    }

    /// False in a surplus thread, which pads a workgroup and runs only in a kernel with barriers or
    /// subgroup operations. Its `#[each]` elements are zero, and its writes to buffers are dropped.
    pub fn in_range(self) -> bool {
        true
    }

    /// Its coordinates in its workgroup: the local invocation id.
    pub fn local_id(self) -> [usize; 3] {
        [0; 3]
    }

    /// Its linear index in its workgroup, with x fastest.
    pub fn local_index(self) -> usize {
        0
    }

    /// The coordinates of its workgroup.
    pub fn workgroup_id(self) -> [usize; 3] {
        self.id
    }

    /// The number of workgroups along each axis.
    pub fn workgroup_count(self) -> [usize; 3] {
        self.count
    }

    /// The threads in a workgroup along each axis.
    pub fn workgroup_size(self) -> [usize; 3] {
        [1; 3]
    }
}

#[twin]
impl Thread {
    pub fn id(self) -> [usize; 3] {
        intrinsic!(Thread(Coordinates::Id))
    }

    pub fn x(self) -> usize {
        self.id()[0]
    }

    pub fn y(self) -> usize {
        self.id()[1]
    }

    pub fn z(self) -> usize {
        self.id()[2]
    }

    pub fn index(self) -> usize {
        linear(self.id(), self.count())
    }

    pub fn count(self) -> [usize; 3] {
        intrinsic!(Thread(Coordinates::Count))
    }

    pub fn in_range(self) -> bool {
        intrinsic!(InRange)
    }

    pub fn local_id(self) -> [usize; 3] {
        intrinsic!(Thread(Coordinates::LocalId))
    }

    pub fn local_index(self) -> usize {
        linear(self.local_id(), self.workgroup_size())
    }

    pub fn workgroup_id(self) -> [usize; 3] {
        intrinsic!(Thread(Coordinates::WorkgroupId))
    }

    pub fn workgroup_count(self) -> [usize; 3] {
        intrinsic!(Thread(Coordinates::WorkgroupCount))
    }

    pub fn workgroup_size(self) -> [usize; 3] {
        intrinsic!(Thread(Coordinates::WorkgroupSize))
    }
}

#[twin]
fn linear([x, y, z]: [usize; 3], [width, height, _]: [usize; 3]) -> usize {
    x + width * (y + height * z)
}
