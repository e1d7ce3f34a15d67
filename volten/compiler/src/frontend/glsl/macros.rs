//! Estimates how far GLSL's macros expand, without expanding them.
//!
//! glslang cannot be stopped once it runs, and thirty macros that each use the last twice would
//! keep it busy until memory ran out. Conditionals are ignored, and names made by `##` are missed.

use std::collections::HashMap;

use crate::frontend::text::{Directive, Text, split_word, tokens};

/// About how many tokens glslang makes as it expands the macros of `texts`.
pub(super) fn expanded_tokens<'a>(
    texts: impl Iterator<Item = &'a Text>,
    defines: impl Iterator<Item = (&'a str, &'a str)>,
) -> u64 {
    let joined: Vec<_> = texts.map(|text| text.code.replace("\\\n", "")).collect();
    let mut macros = Macros::default();
    for (name, value) in defines {
        macros.pending.entry(name).or_default().push((Vec::new(), value));
    }
    let mut code = Vec::new();
    for line in joined.iter().flat_map(|text| text.lines()) {
        match Directive::parse(line) {
            Some(Directive { name: "define", rest, .. }) => {
                let (name, rest) = split_word(rest);
                let listed = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
                let definition = listed.map_or((Vec::new(), rest), |(parameters, body)| {
                    (parameters.split(',').map(str::trim).collect(), body)
                });
                macros.pending.entry(name).or_default().push(definition);
            }
            Some(Directive { name: "if" | "elif", rest, .. }) => code.push(rest),
            Some(_) => {}
            None => code.push(line),
        }
    }
    macros.measure(&[], &code.join("\n")).own
}

/// The size of an expansion: `own` tokens, and each argument as often as `uses` says.
#[derive(Clone, Default)]
struct Size {
    own: u64,
    uses: Vec<u64>,
}

#[derive(Default)]
struct Macros<'a> {
    /// The parameters and body of each definition of the macros that are not yet measured.
    pending: HashMap<&'a str, Vec<(Vec<&'a str>, &'a str)>>,
    measured: HashMap<&'a str, Size>,
}

impl Macros<'_> {
    fn measure(&mut self, parameters: &[&str], body: &str) -> Size {
        let mut size = Size { own: 0, uses: vec![0; parameters.len()] };
        // For each open bracket: the state outside it, and the uses of the arguments to come.
        let mut open: Vec<((u64, u64), std::vec::IntoIter<u64>)> = Vec::new();
        // How often this token is in the result, and how many macro calls around it copy it first.
        let (mut weight, mut copies, mut callee) = (1u64, 0u64, Vec::new());
        for token in tokens(body) {
            let uses = std::mem::take(&mut callee);
            let parameter = parameters.iter().position(|&parameter| parameter == token);
            let mut cost = 1;
            match (token, parameter) {
                (_, Some(index)) => size.uses[index] = size.uses[index].saturating_add(weight),
                ("(", _) => {
                    let outside = (weight, copies);
                    copies += u64::from(!uses.is_empty());
                    open.push((outside, uses.into_iter()));
                }
                (")", _) => (weight, copies) = open.pop().map_or((1, 0), |(outside, _)| outside),
                _ => {
                    if let Some(found) = self.size_of(token) {
                        (cost, callee) = (found.own.max(1), found.uses.clone());
                    }
                }
            }
            size.own = size.own.saturating_add(weight.saturating_mul(cost)).saturating_add(copies);
            if let ("(" | ",", Some(((outside, _), uses))) = (token, open.last_mut()) {
                weight = outside.saturating_mul(uses.next().unwrap_or(1));
            }
        }
        size
    }

    /// The largest of a macro's definitions. While it is measured, its name is a plain token.
    fn size_of(&mut self, name: &str) -> Option<&Size> {
        if let Some((name, definitions)) = self.pending.remove_entry(name) {
            let sizes = definitions.iter().map(|(parameters, body)| self.measure(parameters, body));
            let largest = sizes.max_by_key(|size| size.own).unwrap_or_default();
            self.measured.insert(name, largest);
        }
        self.measured.get(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frontend::Syntax;

    fn estimate(source: &str) -> u64 {
        expanded_tokens([Text::new(Syntax::Glsl, "t", source)].iter(), std::iter::empty())
    }

    #[test]
    fn only_a_repeated_argument_multiplies() {
        let nest = |open: &str, close: &str| {
            let define = "#define F(once, thrice) once + thrice * \\\n thrice * thrice";
            estimate(&format!("{define}\n{}x{}", open.repeat(20), close.repeat(20)))
        };
        assert!(nest("F(", ", y)") < 2000);
        assert!(nest("F(y, ", ")") > 3u64.pow(20));
    }

    #[test]
    fn a_macro_that_names_itself_is_finite() {
        assert_eq!(estimate("#define A B B\n#define B A A\nA"), 4);
    }
}
