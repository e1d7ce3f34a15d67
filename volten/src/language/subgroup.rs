//! What the threads of a subgroup do together. Each needs its device [feature](crate::Feature).
//!
//! Only the threads that reach a call take part in it, surplus ones among them. A subgroup's size
//! differs between devices, and a value from a thread that takes no part is unspecified. On the CPU a
//! thread is alone in its subgroup. Broadcasts and shuffles take numbers, and arrays, tuples and structs
//! of them.

use volten_macros::twin;

use super::number::{Integer, Primitive};

/// Waits for the subgroup, and makes each thread's writes to shared memory visible to the others.
pub fn barrier() {}

#[twin]
pub fn barrier() {
    let () = intrinsic!(Barrier(Barrier::Subgroup));
}

macro_rules! operations {
    ($(
        $(#[$doc:meta])*
        $intrinsic:ident: fn $name:ident $(<$ty:ident: $bound:ident>)? ($($argument:ident: $given:ty),*) -> $result:ty = $alone:expr;
    )*) => {$(
        $(#[$doc])*
        #[allow(unused_variables)]
        pub fn $name $(<$ty: $bound>)? ($($argument: $given),*) -> $result {
            $alone
        }

        #[twin]
        pub fn $name $(<$ty: $bound>)? ($($argument: $given),*) -> $result {
            intrinsic!(Subgroup(Subgroup::$intrinsic) $(, $argument)*)
        }
    )*};
}

operations! {
    /// The number of threads in a subgroup.
    Size: fn size() -> u32 = 1;
    /// This thread's index in its subgroup.
    Lane: fn lane() -> u32 = 0;
    /// The index of this subgroup in its workgroup.
    Id: fn id() -> u32 = 0;
    /// The number of subgroups in a workgroup.
    Count: fn count() -> u32 = 1;
    /// True in the first thread alone.
    Elect: fn elect() -> bool = true;
    /// Whether `condition` holds in every thread.
    All: fn all(condition: bool) -> bool = condition;
    /// Whether `condition` holds in any thread.
    Any: fn any(condition: bool) -> bool = condition;
    /// A bit for each lane, from the lowest of the first word, which is set if `condition` holds there.
    Ballot: fn ballot(condition: bool) -> [u32; 4] = [condition.into(), 0, 0, 0];
    /// The first thread's `value`.
    BroadcastFirst: fn broadcast_first<T: Copy>(value: T) -> T = value;
    /// The `value` of the thread in this lane.
    Shuffle: fn shuffle<T: Copy>(value: T, lane: u32) -> T = value;
    /// The `value` of the thread whose lane differs from this one's in the bits of `mask`.
    ShuffleXor: fn shuffle_xor<T: Copy>(value: T, mask: u32) -> T = value;
    /// The `value` of the thread that is this many lanes lower.
    ShuffleUp: fn shuffle_up<T: Copy>(value: T, lanes: u32) -> T = value;
    /// The `value` of the thread that is this many lanes higher.
    ShuffleDown: fn shuffle_down<T: Copy>(value: T, lanes: u32) -> T = value;
    /// The sum of the threads' values.
    Sum: fn sum<T: Primitive>(value: T) -> T = value;
    /// The product of the threads' values.
    Product: fn product<T: Primitive>(value: T) -> T = value;
    /// The least of the threads' values.
    Min: fn min<T: Primitive>(value: T) -> T = value;
    /// The greatest of the threads' values.
    Max: fn max<T: Primitive>(value: T) -> T = value;
    /// The bitwise AND of the threads' values.
    And: fn and<T: Integer>(value: T) -> T = value;
    /// The bitwise OR of the threads' values.
    Or: fn or<T: Integer>(value: T) -> T = value;
    /// The bitwise XOR of the threads' values.
    Xor: fn xor<T: Integer>(value: T) -> T = value;
    /// The sum for this thread and those before it.
    InclusiveSum: fn inclusive_sum<T: Primitive>(value: T) -> T = value;
    /// The sum for the threads before this one.
    ExclusiveSum: fn exclusive_sum<T: Primitive>(value: T) -> T = T::zeroed();
    /// The product for this thread and those before it.
    InclusiveProduct: fn inclusive_product<T: Primitive>(value: T) -> T = value;
    /// The product for the threads before this one.
    ExclusiveProduct: fn exclusive_product<T: Primitive>(value: T) -> T = T::ONE;
}
