//! naga's errors, at the user's line and in WGSL's words.
//!
//! Every message passes through [`plain`], so none shows a handle. The common ones are written anew,
//! with what to write instead.

mod place;
mod plain;
mod validation;

use naga::front::wgsl::{ParseError, parse_str};
use naga::valid::ValidationError;
use naga::{Module, WithSpan};

use self::plain::plain;
use super::constructors;
use super::preprocess::Expanded;
use crate::error::Error;
use crate::frontend::text::tokens;

/// The built-in functions of floats that naga takes untyped literals for, and cannot evaluate.
const UNEVALUATED: [&str; 4] = ["mix", "smoothstep", "determinant", "transpose"];

pub(super) fn syntax(error: &ParseError, source: &Expanded<'_>) -> Error {
    let (code, said) = (&source.code, error.message());
    let label = error.labels().find_map(|(span, label)| Some((span.to_range()?.start, label)));
    let recurs = |code: &str| parse_str(code).is_err_and(|error| error.labels().len() == 0);
    if said.starts_with("Invalid sub-access") || said.starts_with("Invalid access") {
        let statement = place::statement(code, recurs);
        let base = statement.clone().and_then(|within| place::indexed(code, within, recurs));
        let name = base.map_or("this".to_owned(), |(_, name)| format!("`{name}`"));
        let message = format!("{name} is not an array, a vector or a matrix, so it has no index");
        return source.error(base.map(|(at, _)| at).or(statement.map(|it| it.start)), message);
    }
    let at = label.map(|(at, _)| at).or_else(|| Some(place::statement(code, recurs)?.start));
    if let Some((wanted, _)) =
        said.strip_prefix("expected `").and_then(|it| it.split_once("`, found `"))
        && label.is_some_and(|(_, label)| label.contains("has type"))
    {
        // naga points at the value, which a `let` may have made long before its use.
        let recurs = |code: &str| parse_str(code).is_err_and(|again| again.message() == said);
        let used = place::statement(code, recurs).map(|statement| statement.start);
        let is_plain = wanted.len() <= "vec4<f32>".len() && wanted.contains(char::is_numeric);
        let advice =
            if is_plain { format!("; convert it, as in `{wanted}(..)`") } else { String::new() };
        return source.error(at.max(used), format!("{said}{advice}"));
    }
    let message = wrong_argument(error).unwrap_or_else(|| {
        let mut message = said.to_owned();
        for detail in label.map(|(_, label)| label).into_iter().chain(error.notes()) {
            if !message.contains(detail) && detail != "see msg" {
                message = format!("{}; {detail}", message.trim_end_matches('.'));
            }
        }
        message
    });
    report(source, at, &constructors::explain(message))
}

/// `module` is the one that the error's handles belong to, if that is at hand.
pub(super) fn semantic(
    error: &WithSpan<ValidationError>,
    module: Option<&Module>,
    source: &Expanded<'_>,
) -> Error {
    let code = &source.code;
    let explained = module.and_then(|module| validation::explain(error.as_inner(), module, code));
    let (at, message) = explained.unwrap_or_else(|| (None, validation::cause(error.as_inner())));
    // The spans run from the function inwards, and the narrowest is nearest to the fault.
    let spans = error.spans().filter_map(|(span, _)| span.to_range());
    let recurs = |code: &str| {
        let again = parse_str(code).ok().and_then(|module| super::check(&module).err());
        again.is_some_and(|again| again.spans().len() == 0)
    };
    let at = (at.or(spans.min_by_key(|span| span.len()).map(|span| span.start)))
        .or_else(|| Some(place::statement(code, recurs)?.start));
    report(source, at, &message)
}

/// Any other error and its causes, on one line.
pub(super) fn chain(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    plain(&causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

/// Adds a workaround for what naga lacks, which it reports in the same words at any stage.
fn report(source: &Expanded<'_>, at: Option<usize>, message: &str) -> Error {
    let says = |words| message.contains(words);
    let statement = at.map_or("", |at| place::around(&source.code, at));
    let unevaluated = tokens(statement).find(|word| UNEVALUATED.contains(word)).filter(|_| {
        says("Abstract types may only appear") || says("Subexpression(s) are not constant")
    });
    let message = if let Some(function) = unevaluated {
        format!(
            "naga cannot compile `{function}` of literals that have no type; give one of them a \
             suffix, as in `2.0f`"
        )
    } else if says("Not implemented as constant expression") {
        "naga cannot evaluate this in a constant expression; compute it in a function, with `let`"
            .to_owned()
    } else if says("Cannot cast scalar components") {
        "naga cannot convert this constant; write it in the other type, or put it in a `var` first"
            .to_owned()
    } else if says("array constructor exceeds") {
        "an array's constructor takes at most 2,047 elements; make it an array of arrays, or pass \
         it in a buffer"
            .to_owned()
    } else if says("atomic pointer is invalid") {
        "an atomic function takes a pointer to an `atomic<T>`, as in `atomicAdd(&counts[i], 1u)`"
            .to_owned()
    } else {
        plain(message)
    };
    source.error(at, message)
}

/// Says shortly what a built-in function takes, where naga has a note for each type.
fn wrong_argument(error: &ParseError) -> Option<String> {
    let (_, rest) = error.message().split_once("type passed as argument #")?;
    let (position, function) = rest.split_once(" to ")?;
    let (_, given) = error.labels().find_map(|(_, label)| label.split_once(" has type "))?;
    let (function, given) = (function.trim_matches('`'), given.trim_matches('`'));
    let allowed = error.notes().filter_map(|note| note.strip_prefix("allowed type: "));
    let allowed: Vec<_> = allowed.filter(|ty| !ty.contains("{Abstract")).collect();
    let narrow = given.replace("f64", "f32");
    Some(if error.message().starts_with("wrong") && allowed.contains(&&*narrow) {
        format!(
            "there is no `{function}` for `{given}`; compute it in 32 bits, as in \
             `{given}({function}({narrow}(..)))`"
        )
    } else {
        format!(
            "argument {position} of `{function}` cannot be `{given}`; convert it to {}",
            super::list(allowed.into_iter()).replace(", `", " or `")
        )
    })
}
