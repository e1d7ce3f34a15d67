//! Integers. A device counts and reverses the bits of a `u32` alone.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Rem, Shl, Shr, Sub};

use volten_macros::twin;

use super::cast;

/// What generic code needs of an integer. A shadow does not import it, so its names hide none of the user's.
pub trait Integer:
    Copy
    + Ord
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    type Unsigned: IntegerMethods;
    type Signed;
    /// Its bits on a device.
    const WIDTH: u32;
    const ZERO: Self;
    const ONE: Self;
    const LEAST: Self;
    const MOST: Self;
}

macro_rules! integers {
    ($($unsigned:ident $signed:ident $width:literal,)*) => {$(
        integers!(@one $unsigned, $unsigned $signed $width);
        integers!(@one $signed, $unsigned $signed $width);
        impl UnsignedMethods for $unsigned {}
        impl SignedMethods for $signed {}
    )*};
    (@one $ty:ident, $unsigned:ident $signed:ident $width:literal) => {
        impl Integer for $ty {
            type Unsigned = $unsigned;
            type Signed = $signed;
            const WIDTH: u32 = $width;
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const LEAST: Self = Self::MIN;
            const MOST: Self = Self::MAX;
        }

        impl IntegerMethods for $ty {}
    };
}

integers!(u8 i8 8, u16 i16 16, u32 i32 32, u64 i64 64, usize isize 32,);

/// The low word of its bits, and the high one.
#[twin]
fn words<T: Integer>(value: T) -> [u32; 2] {
    let bits: T::Unsigned = cast(value);
    [cast(bits), if T::WIDTH == 64 { cast(bits >> 32) } else { 0 }]
}

#[twin]
fn checked<T>((value, overflows): (T, bool)) -> Option<T> {
    (!overflows).then_some(value)
}

/// Whether dividing `a` by `b` overflows.
#[twin]
fn overflows<T: Integer>(a: T, b: T) -> bool {
    (T::LEAST < T::ZERO) & (a == T::LEAST) & (b == !T::ZERO)
}

/// The upper half of an unsigned product. NVIDIA's driver can fail to compile the test by division.
#[twin]
fn high_half<T: Integer>(a: T, b: T) -> T {
    let half = T::WIDTH / 2;
    let split = |it: T| (it >> half, it & T::MOST >> half);
    let ((a1, a0), (b1, b0)) = (split(a), split(b));
    let (carry, middle) = split(a1 * b0 + ((a0 * b0) >> half));
    a1 * b1 + carry + ((a0 * b1 + middle) >> half)
}

/// `base` to the power of `exponent`, by squaring.
#[twin]
pub(super) fn power<T: Copy + Mul<Output = T>>(base: T, exponent: u32) -> T {
    match exponent {
        2 => base * base,
        3 => base * base * base,
        _ => {
            let (mut result, mut square, mut rest): (T, _, _) = (cast(1), base, exponent);
            while rest > 0 {
                if rest & 1 == 1 {
                    result = result * square;
                }
                square = square * square;
                rest >>= 1;
            }
            result
        }
    }
}

#[twin]
pub trait IntegerMethods: Integer {
    fn wrapping_add(self, other: Self) -> Self {
        self + other
    }

    fn wrapping_sub(self, other: Self) -> Self {
        self - other
    }

    fn wrapping_mul(self, other: Self) -> Self {
        self * other
    }

    fn wrapping_div(self, other: Self) -> Self {
        self / if overflows(self, other) { Self::ONE } else { other }
    }

    fn wrapping_rem(self, other: Self) -> Self {
        self % if overflows(self, other) { Self::ONE } else { other }
    }

    fn wrapping_neg(self) -> Self {
        Self::ZERO - self
    }

    fn wrapping_shl(self, count: u32) -> Self {
        self << count
    }

    fn wrapping_shr(self, count: u32) -> Self {
        self >> count
    }

    fn wrapping_pow(self, exponent: u32) -> Self {
        power(self, exponent)
    }

    fn pow(self, exponent: u32) -> Self {
        power(self, exponent)
    }

    fn overflowing_add(self, other: Self) -> (Self, bool) {
        let sum = self + other;
        (sum, (sum < self) != (other < Self::ZERO))
    }

    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        let difference = self - other;
        (difference, (difference > self) != (other < Self::ZERO))
    }

    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        let product = self * other;
        // A negative factor counts as 2^WIDTH too much in the unsigned product.
        let if_negative =
            |sign: Self, value: Self| if sign < Self::ZERO { value } else { Self::ZERO };
        let high: Self = cast(high_half::<Self::Unsigned>(cast(self), cast(other)));
        let high = high - if_negative(self, other) - if_negative(other, self);
        (product, high != if_negative(product, !Self::ZERO))
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        checked(self.overflowing_add(other))
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        checked(self.overflowing_sub(other))
    }

    fn checked_mul(self, other: Self) -> Option<Self> {
        checked(self.overflowing_mul(other))
    }

    fn checked_div(self, other: Self) -> Option<Self> {
        ((other != Self::ZERO) & !overflows(self, other)).then(|| self / other)
    }

    fn checked_rem(self, other: Self) -> Option<Self> {
        ((other != Self::ZERO) & !overflows(self, other)).then(|| self % other)
    }

    fn checked_neg(self) -> Option<Self> {
        Self::ZERO.checked_sub(self)
    }

    fn saturating_add(self, other: Self) -> Self {
        saturated(self.overflowing_add(other), other < Self::ZERO)
    }

    fn saturating_sub(self, other: Self) -> Self {
        saturated(self.overflowing_sub(other), other >= Self::ZERO)
    }

    fn saturating_mul(self, other: Self) -> Self {
        saturated(self.overflowing_mul(other), (self < Self::ZERO) != (other < Self::ZERO))
    }

    fn abs_diff(self, other: Self) -> Self::Unsigned {
        let (up, down) = (other - self, self - other);
        cast(if self < other { up } else { down })
    }

    fn rem_euclid(self, other: Self) -> Self {
        let rest = self % other;
        if Self::LEAST < Self::ZERO && rest < Self::ZERO {
            if other < Self::ZERO { rest - other } else { rest + other }
        } else {
            rest
        }
    }

    fn div_euclid(self, other: Self) -> Self {
        let whole = self / other;
        let is_over = Self::LEAST < Self::ZERO && self % other < Self::ZERO;
        if is_over {
            if other < Self::ZERO { whole + Self::ONE } else { whole - Self::ONE }
        } else {
            whole
        }
    }

    fn count_ones(self) -> u32 {
        let [low, high] = words(self);
        let count = |word: u32| -> u32 { intrinsic!(Math(Math::BitCount), word) };
        if Self::WIDTH == 64 { count(low) + count(high) } else { count(low) }
    }

    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    fn leading_zeros(self) -> u32 {
        let [low, high] = words(self);
        // The highest bit of 0 is -1.
        let highest = |word: u32| -> u32 { intrinsic!(Math(Math::FindUMsb), word) };
        Self::WIDTH - 1 - if high == 0 { highest(low) } else { 32 + highest(high) }
    }

    fn trailing_zeros(self) -> u32 {
        (!self & (self - Self::ONE)).count_ones()
    }

    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    fn rotate_left(self, count: u32) -> Self {
        let bits: Self::Unsigned = cast(self);
        cast(bits << count | bits >> (0 - count))
    }

    fn rotate_right(self, count: u32) -> Self {
        self.rotate_left(0 - count)
    }

    fn reverse_bits(self) -> Self {
        reversed(self, |word| intrinsic!(Math(Math::BitReverse), word))
    }

    fn swap_bytes(self) -> Self {
        reversed(self, |word| {
            (word & 0x00ff_00ff).rotate_right(8) | word.rotate_left(8) & 0x00ff_00ff
        })
    }

    fn ilog2(self) -> u32 {
        assert!(self > Self::ZERO, "argument of integer logarithm must be positive");
        Self::WIDTH - 1 - self.leading_zeros()
    }

    fn isqrt(self) -> Self {
        assert!(self >= Self::ZERO, "argument of integer square root cannot be negative");
        let (square, mut root): (Self::Unsigned, Self::Unsigned) = (cast(self), cast(0));
        for bit in (0..Self::WIDTH / 2).rev() {
            let trial = root | cast::<u32, Self::Unsigned>(1 << bit);
            root = if trial * trial <= square { trial } else { root };
        }
        cast(root)
    }
}

/// The value, or on overflow the least or the most.
#[twin]
fn saturated<T: Integer>((value, overflows): (T, bool), is_below: bool) -> T {
    let limit = if is_below { T::LEAST } else { T::MOST };
    if overflows { limit } else { value }
}

/// An integer with its bits or bytes reversed, given a function that reverses one word.
#[twin]
fn reversed<T: Integer>(value: T, reverse: impl Fn(u32) -> u32) -> T {
    let [low, high] = words(value);
    if T::WIDTH == 64 {
        cast(u64::from(reverse(low)) << 32 | u64::from(reverse(high)))
    } else {
        cast(reverse(low) >> (32 - T::WIDTH))
    }
}

#[twin]
pub trait SignedMethods: IntegerMethods {
    fn abs(self) -> Self {
        let negated = Self::ZERO - self;
        if self < Self::ZERO { negated } else { self }
    }

    fn wrapping_abs(self) -> Self {
        self.abs()
    }

    fn unsigned_abs(self) -> Self::Unsigned {
        cast(self.abs())
    }

    fn signum(self) -> Self {
        cast::<_, Self>(self > Self::ZERO) - cast(self < Self::ZERO)
    }

    fn is_positive(self) -> bool {
        self > Self::ZERO
    }

    fn is_negative(self) -> bool {
        self < Self::ZERO
    }

    fn cast_unsigned(self) -> Self::Unsigned {
        cast(self)
    }
}

#[twin]
pub trait UnsignedMethods: IntegerMethods {
    fn div_ceil(self, other: Self) -> Self {
        self / other + cast(self % other > Self::ZERO)
    }

    fn next_multiple_of(self, other: Self) -> Self {
        self.div_ceil(other) * other
    }

    fn is_multiple_of(self, other: Self) -> bool {
        if other == Self::ZERO { self == Self::ZERO } else { self % other == Self::ZERO }
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    fn next_power_of_two(self) -> Self {
        if self <= Self::ONE {
            Self::ONE
        } else {
            (Self::MOST >> (self - Self::ONE).leading_zeros()) + Self::ONE
        }
    }

    fn midpoint(self, other: Self) -> Self {
        (self & other) + ((self ^ other) >> 1)
    }

    fn cast_signed(self) -> Self::Signed {
        cast(self)
    }

    fn wrapping_add_signed(self, other: Self::Signed) -> Self {
        self + cast(other)
    }

    fn checked_add_signed(self, other: Self::Signed) -> Option<Self>
    where
        Self::Signed: Integer,
    {
        let sum = self + cast(other);
        checked((sum, (sum < self) != (other < cast(0))))
    }

    fn saturating_add_signed(self, other: Self::Signed) -> Self
    where
        Self::Signed: Integer,
    {
        self.checked_add_signed(other).unwrap_or(if other < cast(0) {
            Self::ZERO
        } else {
            Self::MOST
        })
    }
}
