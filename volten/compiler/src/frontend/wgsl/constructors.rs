//! Rewrites constructors so that every vector that naga folds is a plain list of its components.
//!
//! naga keeps `vec4f(vec3f(), 1.0)` as two operands, and its constant evaluator takes operands for
//! components in indexing, swizzles, `select` and matrix products. It folds while it parses, so
//! only the source can be mended. Two operations that change no value do that: a conversion to a
//! value's own type spells out zero values, and a swizzle of all components flattens the rest.
//!
//! | Source | Becomes |
//! |---|---|
//! | `T()`, for a scalar, vector or matrix | `T(T())` |
//! | `vec3f(x)` | `vec3f(vec3f(x))` |
//! | `vec3()` | `vec3(0)` |
//! | `vec4f(v, w)` | `vec4f(vec4f(v, w)).xyzw` |
//! | `vec4(v, w)` | `vec4(v, w).xyzw` |
//!
//! A zero value can still reach a constructor that names no type, out of a zero array or struct.
//! naga then fails, and [`explain`] says what to write.

use std::collections::HashMap;

use naga::proc::ConstantEvaluatorError;
use volten_types::sort::sort_by_key;

use crate::frontend::text::tokens;

/// Text, and the offset in the code before which it goes.
pub(super) type Insertion = (usize, String);

#[derive(Clone, Copy)]
enum Shape {
    Scalar,
    Vector(usize),
    Matrix,
}

/// A constructor whose `)` is still to come.
struct Call<'a> {
    shape: Shape,
    /// Its type, as written.
    ty: &'a str,
    /// Whether the type of its components is left to inference.
    is_inferred: bool,
    arguments: usize,
}

/// What to insert in `code`, in the order of the offsets.
pub(super) fn flatten(code: &str) -> Vec<Insertion> {
    let tokens: Vec<_> = tokens(code).collect();
    let offset = |token: &str| token.as_ptr().addr() - code.as_ptr().addr();
    let names = Names::new(&tokens);
    let (mut open, mut insertions) = (Vec::<Option<Call<'_>>>::new(), Vec::new());
    for (at, &token) in tokens.iter().enumerate() {
        let has_argument = || tokens.get(at + 1).is_some_and(|&next| next != ")");
        match token {
            "(" => {
                let (name, has_template) = match tokens[..at] {
                    [.., name, "<", _, ">"] | [.., name, "<", _, ",", ">"] => (name, true),
                    [.., name] => (name, false),
                    [] => (token, false),
                };
                open.push(names.shape(name).map(|shape| Call {
                    shape,
                    ty: &code[offset(name)..offset(token)],
                    is_inferred: !has_template && names.is_generic(name),
                    arguments: usize::from(has_argument()),
                }));
            }
            // A comma in a template list, as in `array<f32, 2>(a, b)[i]`, does not separate arguments.
            "," if has_argument() && !is_in_array_type(&tokens[..at]) => {
                if let Some(Some(call)) = open.last_mut() {
                    call.arguments += 1;
                }
            }
            ")" => {
                let Some(Some(call)) = open.pop() else { continue };
                let (start, end) = (offset(call.ty), offset(token) + 1);
                let swizzle = match (call.shape, call.arguments) {
                    (Shape::Vector(_), 0) if call.is_inferred => {
                        insertions.push((end - 1, "0".to_owned()));
                        continue;
                    }
                    (_, 0) => "",
                    (Shape::Vector(_), 1) if !call.is_inferred => "",
                    (Shape::Vector(len), count) if (2..len).contains(&count) => &".xyzw"[..=len],
                    _ => continue,
                };
                if !call.is_inferred {
                    insertions.extend([(start, format!("{}(", call.ty)), (end, ")".to_owned())]);
                }
                insertions.push((end, format!("{swizzle} ")));
            }
            _ => {}
        }
    }
    sort_by_key(&mut insertions, |&(at, _)| at);
    insertions
}

/// Puts advice in place of naga's complaints about a zero value that [`flatten`] cannot reach.
pub(super) fn explain(message: String) -> String {
    let complaints =
        [ConstantEvaluatorError::SwizzleOutOfBounds, ConstantEvaluatorError::SplatScalarOnly];
    if !complaints.iter().any(|complaint| message.contains(&complaint.to_string())) {
        return message;
    }
    "naga cannot infer a constant vector from part of a zero array or struct; name its type, as \
     in `vec4f(..)` for `vec4(..)`"
        .to_owned()
}

/// Whether `before` ends with `array<` and one whole type.
fn is_in_array_type(before: &[&str]) -> bool {
    let mut depth = 0;
    for (at, &token) in before.iter().enumerate().rev() {
        match token {
            ">" | ">>" => depth += token.len(),
            "<" if depth == 0 => return before[..at].ends_with(&["array"]),
            "<" => depth -= 1,
            "(" | ")" | "," if depth == 0 => break,
            ";" | "{" => break,
            _ => {}
        }
    }
    false
}

/// What a module declares that can be called. An alias has the first name of its type.
struct Names<'a>(HashMap<&'a str, Option<&'a str>>);

impl<'a> Names<'a> {
    fn new(tokens: &[&'a str]) -> Self {
        let declared = tokens.windows(4).filter_map(|four| match *four {
            ["alias", name, "=", ty] => Some((name, Some(ty))),
            ["fn" | "struct", name, ..] => Some((name, None)),
            _ => None,
        });
        Self(declared.collect())
    }

    fn shape(&self, name: &'a str) -> Option<Shape> {
        // Aliases may form a cycle, which naga reports.
        let chain = std::iter::successors(Some(name), |name| *self.0.get(name)?);
        let name = chain.take(self.0.len() + 1).find(|name| !self.0.contains_key(name))?;
        if ["bool", "f16", "f32", "f64", "i16", "i32", "i64", "u16", "u32", "u64"].contains(&name) {
            return Some(Shape::Scalar);
        }
        match *name.strip_suffix(['f', 'h', 'i', 'u']).unwrap_or(name).as_bytes() {
            [b'v', b'e', b'c', len @ b'2'..=b'4'] => Some(Shape::Vector((len - b'0').into())),
            [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4'] => Some(Shape::Matrix),
            _ => None,
        }
    }

    /// Whether `name`, which has a shape, needs a template list to be a type.
    fn is_generic(&self, name: &str) -> bool {
        !self.0.contains_key(name)
            && name.starts_with(['v', 'm'])
            && name.ends_with(|c: char| c.is_ascii_digit())
    }
}
