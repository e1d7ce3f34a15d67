//! The WGSL round the user's WGSL.

use std::ops::Range;

use naga::keywords::wgsl::{BUILTIN_IDENTIFIERS, RESERVED};
use volten_types::{Dimension, Format, Scalar};

use super::literal::Literal;
use super::output::Output;
use super::text::{Text, is_identifier};
use super::{BUFFER_SET, COORDINATES, Dialect, IMAGE_SET, SAMPLER_SET, Shader, atomics};
use crate::builder::declaration::Kind;
use crate::error::Result;
use crate::interface::{ImageKind, ImageSlot};
use crate::program::Port;
use crate::types::Type;

const STATEMENTS: &str = "break case continue continuing default discard else false for if loop \
    return switch true while";

const SPACES: [&str; 5] = ["function", "private", "workgroup", "uniform", "storage"];

pub(super) struct Wgsl;

/// A parameter of the user's `main`.
enum Parameter {
    /// The name of the variable that holds its value.
    Ours(String),
    /// The bytes of the name and of the type of a built-in that the device supplies.
    BuiltIn(Range<usize>, Range<usize>),
}

impl Dialect for Wgsl {
    fn is_reserved(&self, name: &str) -> bool {
        RESERVED.contains(&name) || name == "_" || name.starts_with("__")
    }

    fn is_predeclared(&self, name: &str) -> bool {
        BUILTIN_IDENTIFIERS.contains(&name)
    }

    fn is_indispensable(&self, name: &str) -> bool {
        let is_short_type = matches!(
            name.as_bytes(),
            [b'f' | b'i' | b'u', b'1', b'6']
                | [b'f' | b'i' | b'u', b'3', b'2']
                | [b'f' | b'i' | b'u', b'6', b'4']
                | [b'v', b'e', b'c', b'2'..=b'4', b'f' | b'h' | b'i' | b'u']
                | [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4', b'f' | b'h']
        );
        is_short_type || name == "bool" || STATEMENTS.split(' ').any(|word| word == name)
    }

    fn is_syntax(&self, text: &Text, at: usize) -> bool {
        let (word, before, after) = (text.word(at), text.before(at, 1), text.word(at + 1));
        match word {
            _ if before == "." => false,
            _ if before == "@" || is_identifier(after) => true,
            // Only a field can have such a name.
            _ if self.is_indispensable(word) => {
                after != ":" || !is_identifier(text.word(at + 2)) || before == "case"
            }
            "read" | "write" | "read_write" => {
                before == "," && after == ">" && matches!(text.word(at + 2), "," | ")" | ";")
            }
            "var" | "ptr" => after == "<" && SPACES.contains(&text.word(at + 2)),
            "sampler" => before == ":",
            "array" | "atomic" | "bitcast" => after == "<",
            _ if word.starts_with("vec") || word.starts_with("mat") => {
                after == "<" && self.is_predeclared(word)
            }
            _ => {
                before == "<"
                    && matches!(text.before(at, 2), "var" | "ptr")
                    && SPACES.contains(&word)
            }
        }
    }

    fn follows_field(&self, word: &str) -> bool {
        word == ":"
    }

    fn is_declared(&self, text: &Text, at: usize) -> bool {
        match text.before(at, 1) {
            ">" => text.before(at, 4) == "var",
            before => matches!(before, "fn" | "const" | "override" | "alias" | "struct"),
        }
    }

    fn declares_function(&self, text: &Text, at: usize) -> bool {
        text.before(at, 1) == "fn"
    }

    fn starts_function(&self, text: &Text, at: usize) -> bool {
        text.word(at) == "fn" && is_identifier(text.word(at + 1))
    }

    fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Scalar(scalar) => scalar.to_string(),
            Type::Vector { scalar, len } => format!("vec{len}<{scalar}>"),
            Type::Matrix { scalar, columns, rows, .. } => format!("mat{columns}x{rows}<{scalar}>"),
            Type::Array { element, len, .. } => {
                format!("array<{}, {}>", self.type_name(element), len.unwrap_or_default())
            }
            Type::Struct { name, .. } => name.clone(),
        }
    }

    fn literal(&self, scalar: Scalar, literal: Literal) -> Option<String> {
        Some(match literal {
            // naga cannot convert a constant expression of 64 bits to `f32`.
            _ if scalar.size() == 8 => return None,
            Literal::Float(value) => format!("{scalar}({value:e})"),
            Literal::Signed(value) => format!("{scalar}({value})"),
            Literal::Unsigned(value) => format!("{scalar}({value})"),
        })
    }

    fn longest_array(&self) -> u32 {
        2047
    }

    fn write<'a>(&self, shader: &mut Shader<'_>, texts: &'a mut [Text]) -> Result<Output<'a>> {
        if shader.declaration.uses(|scalar| scalar.size() == 1) {
            return Err(shader.declaration.invalid(
                "WGSL has no 8-bit numbers; hold four in a `u32` and use `unpack4xU8`, or use GLSL",
            ));
        }
        texts.iter().try_for_each(|text| check_image_atomics(shader, text))?;
        let last = texts.len() - 1;
        let directives: Vec<_> = texts.iter_mut().map(lift_directives).collect();
        let twins = atomics::redirect(self, shader, texts)?;
        let (parameters, body) = match shader.main {
            Some(main) => (read_parameters(shader, &mut texts[last], main)?, None),
            None => (Vec::new(), Some(shader.add_body())),
        };
        let entry = shader.names.alias("main");

        let (texts, mut output) = (&*texts, Output::default());
        for (text, spans) in texts.iter().zip(directives) {
            spans.into_iter().for_each(|span| output.quote(text, span));
        }
        self.declare(shader, &mut output);
        twins.iter().for_each(|line| output.line(line));
        texts[..last].iter().for_each(|helper| output.text(helper));

        let source = &texts[last];
        let header = format!("@compute @workgroup_size(1) fn {entry}(");
        if let Some((function, call)) = body {
            let returns = shader.declaration.returns.as_ref();
            let ty = returns.map(|data| format!("-> {}", self.type_name(&data.ty)));
            let signature = format!("fn {function}() {} {{", ty.unwrap_or_default());
            output.line_for(source, source.end(), &signature);
            output.text(source);
            output.line_for(source, source.end(), &format!("}}\n{header}) {{ {call} }}"));
        } else {
            output.text(source);
            let main = shader.main.map_or(0, |main| source.tokens[main].start);
            call_main(&mut output, source, main, &header, parameters);
        }
        Ok(output)
    }
}

impl Wgsl {
    fn declare(&self, shader: &Shader<'_>, output: &mut Output<'_>) {
        let declaration = shader.declaration;
        // A kernel needs the features of these only if its code uses the types.
        output.line("enable f16, wgpu_debug_printf, wgpu_f64, wgpu_int16;");
        for (name, ty) in declaration.structs() {
            let Type::Struct { fields, .. } = ty else { continue };
            let fields = fields.iter().map(|field| {
                format!("{}: {}, ", shader.names.field(&field.name), self.type_name(&field.ty))
            });
            output.line(&format!("struct {name} {{ {}}}", fields.collect::<String>()));
        }
        for (index, name, named) in shader.whole_buffers() {
            let access = if named.kind == Kind::Input { "read" } else { "read_write" };
            output.line(&format!(
                "@group({BUFFER_SET}) @binding({index}) var<storage, {access}> {name}: array<{}>;",
                self.type_name(&named.data.ty)
            ));
        }
        for (index, name, image) in shader.whole_images() {
            let ty = texture_type(image, shader.mentions("textureAtomic"));
            output.line(&format!("@group({IMAGE_SET}) @binding({index}) var {name}: {ty};"));
        }
        for (index, name) in shader.samplers() {
            output.line(&format!("@group({SAMPLER_SET}) @binding({index}) var {name}: sampler;"));
        }
        for (name, ty, value) in &shader.constants {
            output.line(&format!("const {name}: {} = {value};", self.type_name(ty)));
        }
        for variable in &shader.variables {
            output.line(&format!("var<private> {}: {};", variable.name, variable.type_name(self)));
        }
    }
}

fn takes_atomics(image: &ImageSlot) -> bool {
    matches!(image.kind, ImageKind::Storage(Some(Format::R32U | Format::R32I)))
}

/// naga would blame the image's access mode, which the user did not write.
fn check_image_atomics(shader: &Shader<'_>, text: &Text) -> Result<()> {
    for (at, _) in text.words().filter(|&(at, _)| {
        text.before(at, 1) == "(" && text.before(at, 2).starts_with("textureAtomic")
    }) {
        let mut images = shader.whole_images().map(|(.., image)| image);
        if images.any(|image| image.names[0] == text.word(at) && !takes_atomics(image)) {
            let message = "atomics need an `output_image` of the format R32U or R32I";
            return Err(text.error_at_token(at, message));
        }
    }
    Ok(())
}

fn texture_type(image: &ImageSlot, has_atomics: bool) -> String {
    let dimension = match image.dimension {
        Dimension::D3 => "3d",
        Dimension::D2Array => "2d_array",
        _ => "2d",
    };
    let ImageKind::Storage(Some(format)) = image.kind else {
        return format!("texture_{dimension}<{}>", image.scalar);
    };
    let channels = if format.is_bgra() { "bgra" } else { &"rgba"[..format.channels()] };
    let kind = match (image.scalar, format.stored_type()) {
        (Scalar::U32, _) => "uint",
        (Scalar::I32, _) => "sint",
        (_, Scalar::U8) => "unorm",
        _ => "float",
    };
    let is_atomic = has_atomics && takes_atomics(image);
    let (bits, access) =
        (8 * format.stored_type().size(), if is_atomic { "atomic" } else { "read_write" });
    format!("texture_storage_{dimension}<{channels}{bits}{kind}, {access}>")
}

/// Removes the directives that start `text`, which must come before volten's declarations, and
/// returns their bytes.
fn lift_directives(text: &mut Text) -> Vec<Range<usize>> {
    let (mut at, mut spans) = (0, Vec::new());
    while match text.word(at) {
        "enable" | "requires" => is_identifier(text.word(at + 1)),
        word => word == "diagnostic" && text.word(at + 1) == "(",
    } {
        let Some(end) = text.next(at, ";") else { break };
        spans.push(text.span(at..end + 1));
        text.replace(at..end + 1, "");
        at = end + 1;
    }
    spans
}

/// Makes `main` a plain function, and says what to pass it.
fn read_parameters(
    shader: &mut Shader<'_>,
    text: &mut Text,
    main: usize,
) -> Result<Vec<Parameter>> {
    let ends_item = |at: &usize| text.tokens[*at].depth == 0 && matches!(text.word(*at), ";" | "}");
    for at in (0..main).rfind(ends_item).map_or(0, |end| end + 1)..main {
        match (text.word(at), text.word(at + 1)) {
            ("@", "compute") => text.replace(at..at + 2, ""),
            ("@", "workgroup_size") => {
                let message = "set the size with the builder's `workgroup_size`, or compile this \
                               as a complete shader with `Kernel::wgsl`";
                return Err(text.error_at_token(at, message));
            }
            _ => {}
        }
    }
    // The compiler reports a `main` with no parameter list.
    let close = text.next(main + 1, ")").filter(|_| text.word(main + 1) == "(").unwrap_or(0);
    let (mut at, mut parameters) = (main + 2, Vec::new());
    while at < close {
        let end = text.next(at, ",").unwrap_or(close);
        parameters.push(read_parameter(shader, text, at..end)?);
        at = end + 1;
    }
    Ok(parameters)
}

fn read_parameter(shader: &mut Shader<'_>, text: &mut Text, at: Range<usize>) -> Result<Parameter> {
    let start = at.start;
    let attributed = [0, 1, 2, 4].map(|n| text.word(start + n)) == ["@", "builtin", "(", ")"];
    let name = if attributed { start + 5 } else { start };
    if text.word(name + 1) != ":" || name + 2 >= at.end {
        return Err(text.error_at_token(name, "expected a parameter, such as `gid: vec3u`"));
    }
    if attributed {
        text.replace(start..name, "");
    }
    let word = text.word(name);
    if shader.declaration.declares(word) {
        let message = format!("this parameter hides the declared `{word}`; rename one of them");
        return Err(text.error_at_token(name, message));
    }
    let port = match (attributed, text.word(if attributed { start + 3 } else { name })) {
        (false, "gid") | (true, "global_invocation_id") => Port::Gid,
        (false, "lid") | (true, "local_invocation_id") => Port::Lid,
        (false, "wid") | (true, "workgroup_id") => Port::Wid,
        (false, "nwg") | (true, "num_workgroups") => Port::Nwg,
        (true, _) => {
            let built_in = text.span(start + 3..start + 4);
            return Ok(Parameter::BuiltIn(built_in, text.span(name + 2..at.end)));
        }
        (false, _) => {
            let message = format!(
                "`main` cannot take `{word}`; it takes `gid`, `lid`, `wid`, `nwg` and parameters \
                 marked `@builtin(..)`"
            );
            return Err(text.error_at_token(name, message));
        }
    };
    let ty: String = (name + 2..at.end).map(|at| text.word(at)).collect();
    if !matches!(&*ty, "vec3u" | "vec3<u32>") {
        return Err(text.error_at_token(name + 2, format!("`{word}` is a `vec3u`, not `{ty}`")));
    }
    Ok(Parameter::Ours(shader.add_hidden(word, COORDINATES, port)))
}

/// Writes the entry point of a short kernel. `main` is the offset of that word.
fn call_main<'a>(
    output: &mut Output<'a>,
    source: &'a Text,
    main: usize,
    header: &str,
    parameters: Vec<Parameter>,
) {
    output.line_for(source, main, header);
    let mut arguments = Vec::new();
    for (index, parameter) in parameters.into_iter().enumerate() {
        arguments.push(match parameter {
            Parameter::Ours(name) => name,
            Parameter::BuiltIn(name, ty) => {
                let (built_in, ty) = (&source.body[name.clone()], &source.body[ty]);
                let line = format!("@builtin({built_in}) volten_p{index}: {ty},");
                output.line_for(source, name.start, &line);
                format!("volten_p{index}")
            }
        });
    }
    output.line_for(source, main, &format!(") {{ main({}); }}", arguments.join(", ")));
}
