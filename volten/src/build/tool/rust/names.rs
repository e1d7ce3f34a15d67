//! Rust identifiers from the names of files and of things in shaders.

/// Reserved in some edition. Each can be a raw identifier.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while \
    yield";

/// Reserved, and not allowed as raw identifiers either.
const NEVER: [&str; 5] = ["_", "crate", "self", "Self", "super"];

/// `name`, changed as little as Rust allows.
pub(super) fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        format!("_{name}")
    } else if NEVER.contains(&name.as_str()) {
        name + "_"
    } else if KEYWORDS.split(' ').any(|keyword| keyword == name) {
        format!("r#{name}")
    } else {
        name
    }
}

/// The words of `name` in lower case, joined by underscores.
pub(crate) fn snake_case(name: &str) -> String {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push('_');
        }
        spaced.push(c);
    }
    words(&spaced).collect::<Vec<_>>().join("_").to_lowercase()
}

/// The words of `name`, each with a capital.
pub(crate) fn camel_case(name: &str) -> String {
    let capitalise = |word: &str| {
        let mut chars = word.chars();
        chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect::<String>()
    };
    words(name).map(capitalise).collect()
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_an_identifier() {
        let names = ["n", "maxSpeed", "type", "gen", "self", "_", "2d", "params.n", "größe"];
        let expected =
            ["n", "maxSpeed", "r#type", "r#gen", "self_", "__", "_2d", "params_n", "größe"];
        assert_eq!(names.map(identifier), expected);
    }

    #[test]
    fn cases_follow_word_boundaries() {
        let names = ["blur-x", "gaussianBlur", "fft/radix 4", "RGB2YUV", "__a__b"];
        let snake = ["blur_x", "gaussian_blur", "fft_radix_4", "rgb2yuv", "a_b"];
        assert_eq!(names.map(snake_case), snake);
        assert_eq!(snake.map(camel_case), ["BlurX", "GaussianBlur", "FftRadix4", "Rgb2yuv", "AB"]);
    }
}
