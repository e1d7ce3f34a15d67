//! What a define and a constant can be set to.

use volten_compiler::ConstantValue;

/// The value of [`Shader::constant`](crate::Shader::constant): a `bool` or a number.
#[derive(Clone, Copy, Debug)]
pub struct ShaderConstant(pub(super) ConstantValue);

/// The value of [`Shader::define`](crate::Shader::define): text, or a number as source spells it.
///
/// A float keeps its decimal point, so `2.0` never divides as an integer. There is no `bool`,
/// because GLSL's `#if` wants `1` where code wants `true`.
#[derive(Clone, Debug)]
pub struct ShaderDefine(pub(super) String);

macro_rules! from {
    ($target:ident: $($ty:ty),* => |$value:ident| $inner:expr) => {$(
        impl From<$ty> for $target {
            fn from($value: $ty) -> Self {
                Self($inner)
            }
        }
    )*};
}

from!(ShaderConstant: bool => |value| ConstantValue::Bool(value));
from!(ShaderConstant: u8, u16, u32, u64 => |value| ConstantValue::Int(value.into()));
from!(ShaderConstant: i8, i16, i32, i64 => |value| ConstantValue::Int(value.into()));
from!(ShaderConstant: usize, isize => |value| ConstantValue::Int(value as i128));
from!(ShaderConstant: f32 => |value| ConstantValue::Float(value.into()));
from!(ShaderConstant: f64 => |value| ConstantValue::Float(value));

from!(ShaderDefine: String => |value| value);
from!(ShaderDefine: &str, &String => |value| value.into());
from!(ShaderDefine: u8, i8, u16, i16, u32, i32, u64, i64, usize, isize => |value| value.to_string());
from!(ShaderDefine: f32, f64 => |value| format!("{value:?}"));
