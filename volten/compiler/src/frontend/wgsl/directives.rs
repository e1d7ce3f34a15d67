//! Accepts the directives that name what naga has, and that it refuses all the same.

use std::ops::Range;

use crate::frontend::text::tokens;

/// Each directive, and an extension whose functions and built-in values naga always has.
const IMPLIED: [(&str, &str); 4] = [
    ("enable", "subgroups"),
    ("requires", "subgroup_id"),
    ("requires", "subgroup_uniformity"),
    // What it allows beyond pointers to parts is refused where it is used.
    ("requires", "unrestricted_pointer_parameters"),
];

/// Blanks them, so that no offset changes.
pub(super) fn blank_implied(code: &mut String) {
    let span = |token: &str| {
        let start = token.as_ptr().addr() - code.as_ptr().addr();
        start..start + token.len()
    };
    let mut blanks: Vec<Range<usize>> = Vec::new();
    for directive in code.split_inclusive(';') {
        let words: Vec<_> = tokens(directive).collect();
        let [keyword @ ("enable" | "requires" | "diagnostic"), list @ .., ";"] = &words[..] else {
            break;
        };
        // Each name, with the comma after it.
        let items = || list.split_inclusive(|&word| word == ",");
        let is_implied = |item: &&[&str]| matches!(item, [name] | [name, ","] if IMPLIED.contains(&(keyword, name)));
        if !list.is_empty() && items().all(|item| is_implied(&item)) {
            blanks.extend(words.iter().copied().map(span));
        } else {
            blanks.extend(items().filter(is_implied).flatten().copied().map(span));
        }
    }
    for blank in blanks {
        code.replace_range(blank.clone(), &" ".repeat(blank.len()));
    }
}
