//! The GLSL round the user's GLSL.

use std::collections::HashMap;

use volten_types::{Dimension, Scalar};

use super::literal::Literal;
use super::output::Output;
use super::text::{Text, is_identifier};
use super::{BUFFER_SET, COORDINATES, Dialect, IMAGE_SET, SAMPLER_SET, Shader};
use crate::builder::declaration::Kind;
use crate::error::Result;
use crate::interface::{ImageKind, ImageSlot};
use crate::program::Port;
use crate::spirv::images::storage_format;
use crate::types::Type;

/// Keywords and reserved words that [`is_type_like`] does not cover. `length` is one for fields.
const RESERVED: &str = "active asm attribute bool buffer cast centroid class coherent common const \
    demote devicecoherent double enum extern external filter fixed flat float goto half highp in \
    inline inout input int interface invariant layout length long lowp mediump namespace noinline \
    nonprivate nontemporal noperspective out output packed partition patch precise precision public \
    queuefamilycoherent readonly resource restrict sample shadercallcoherent shared short sizeof \
    smooth static subgroupcoherent subroutine superp template terminateInvocation this typedef uint \
    uniform union unsigned using varying void volatile workgroupcoherent writeonly";

const STATEMENTS: &str =
    "break case continue default discard do else false for if return struct switch true while";

pub(super) struct Glsl;

impl Dialect for Glsl {
    fn is_reserved(&self, name: &str) -> bool {
        RESERVED.split(' ').chain(["default", "discard"]).any(|word| word == name)
            || is_type_like(name)
            || !name.is_ascii()
            || name.contains("__")
            || name.starts_with("gl_")
            || name.starts_with("GL_")
    }

    fn is_predeclared(&self, _: &str) -> bool {
        false
    }

    fn is_indispensable(&self, name: &str) -> bool {
        STATEMENTS.split(' ').any(|word| word == name)
    }

    fn is_syntax(&self, text: &Text, at: usize) -> bool {
        let (before, after) = (text.before(at, 1), text.word(at + 1));
        match text.word(at) {
            _ if before == "." => false,
            "default" => after == ":",
            // As in `layout(local_size_x = 64) in;` and `f(void)`.
            "in" if before == ")" && after == ";" => true,
            "void" if before == "(" && after == ")" => true,
            // As in `double[2] pair` and `double[2](a, b)`.
            _ if after == "[" => text
                .next(at + 1, "]")
                .is_some_and(|end| text.word(end + 1) == "(" || is_identifier(text.word(end + 1))),
            _ => is_identifier(after) || before == "#",
        }
    }

    fn follows_field(&self, word: &str) -> bool {
        matches!(word, ";" | "," | "[")
    }

    fn is_declared(&self, text: &Text, at: usize) -> bool {
        let before = text.before(at, 1);
        match text.tokens[at].directive {
            Some(_) => before == "define",
            None => is_identifier(before) || matches!(before, "]" | ","),
        }
    }

    fn declares_function(&self, text: &Text, at: usize) -> bool {
        self.is_declared(text, at) && text.before(at, 1) != "return" && text.word(at + 1) == "("
    }

    fn starts_function(&self, text: &Text, at: usize) -> bool {
        let is_name = |word| is_identifier(word) && !self.is_indispensable(word);
        [at, at + 1].into_iter().all(|at| is_name(text.word(at)))
            && text.word(at + 2) == "("
            && text.next(at + 2, ")").is_some_and(|close| text.word(close + 1) == "{")
    }

    fn type_name(&self, mut ty: &Type) -> String {
        let mut sizes = String::new();
        loop {
            let name = match ty {
                Type::Array { element, len, .. } => {
                    sizes += &format!("[{}]", len.unwrap_or_default());
                    ty = element;
                    continue;
                }
                Type::Scalar(scalar) => spelling(*scalar).0.to_owned(),
                Type::Vector { scalar, len } => format!("{}vec{len}", spelling(*scalar).1),
                Type::Matrix { scalar, columns, rows, .. } => {
                    format!("{}mat{columns}x{rows}", spelling(*scalar).1)
                }
                Type::Struct { name, .. } => name.clone(),
            };
            return name + &sizes;
        }
    }

    fn literal(&self, scalar: Scalar, literal: Literal) -> Option<String> {
        let (name, _) = spelling(scalar);
        Some(match (literal, scalar.size()) {
            (Literal::Float(value), _) => format!("{name}({value:e}lf)"),
            (Literal::Signed(value), 8) => format!("{name}({value:#x}ul)"),
            (Literal::Unsigned(value), 8) => format!("{value}ul"),
            (Literal::Signed(value), _) => format!("{name}(int({:#x}u))", value as i32),
            (Literal::Unsigned(value), _) => format!("{name}({value}u)"),
        })
    }

    fn longest_array(&self) -> u32 {
        u32::MAX
    }

    fn write<'a>(&self, shader: &mut Shader<'_>, texts: &'a mut [Text]) -> Result<Output<'a>> {
        let mut version = None;
        let mut built_ins = HashMap::new();
        for (index, text) in texts.iter_mut().enumerate() {
            version = lift_directives(text).map(|span| (index, span)).or(version);
            redirect_built_ins(shader, text, &mut built_ins);
        }
        let body = shader.main.is_none().then(|| shader.add_body());

        let texts = &*texts;
        let mut output = Output::default();
        match version {
            Some((index, span)) => output.quote(&texts[index], span),
            None => output.line("#version 460"),
        }
        self.declare(shader, &mut output);
        let (helpers, source) = (&texts[..texts.len() - 1], &texts[texts.len() - 1]);
        helpers.iter().for_each(|helper| output.text(helper));
        let Some((function, call)) = body else {
            output.text(source);
            return Ok(output);
        };
        let returns = shader.declaration.returns.as_ref();
        let ty = returns.map_or_else(|| "void".to_owned(), |data| self.type_name(&data.ty));
        output.line_for(source, source.end(), &format!("{ty} {function}() {{"));
        output.text(source);
        output.line_for(source, source.end(), &format!("}}\nvoid main() {{ {call} }}"));
        Ok(output)
    }
}

impl Glsl {
    fn declare(&self, shader: &Shader<'_>, output: &mut Output<'_>) {
        let declaration = shader.declaration;
        let mentions = |prefix| shader.mentions(prefix);
        let is_bgra =
            |image: &ImageSlot| matches!(image.kind, ImageKind::Storage(Some(it)) if it.is_bgra());
        let atomics = mentions("atomic");
        let is_sized = |scalar| spelling(scalar).0.ends_with("_t");
        let extensions = [
            ("shader_explicit_arithmetic_types", declaration.uses(is_sized)),
            ("shader_8bit_storage", declaration.uses(|scalar| scalar.size() == 1)),
            ("shader_16bit_storage", declaration.uses(|scalar| scalar.size() == 2)),
            ("shader_atomic_int64", atomics && declaration.uses(|scalar| scalar.size() == 8)),
            ("shader_atomic_float", atomics),
            ("shader_atomic_float2", atomics),
            ("debug_printf", mentions("debugPrintfEXT")),
            ("samplerless_texture_functions", !declaration.images.is_empty()),
            ("shader_image_load_formatted", declaration.images.iter().any(is_bgra)),
        ];
        for (name, _) in extensions.iter().filter(|(_, needed)| *needed) {
            output.line(&format!("#extension GL_EXT_{name} : enable"));
        }
        let [x, y, z] = declaration.workgroup_size();
        output.line(&format!("layout(local_size_x={x}, local_size_y={y}, local_size_z={z}) in;"));

        for (name, ty) in declaration.structs() {
            let Type::Struct { fields, .. } = ty else { continue };
            let fields = fields.iter().map(|field| {
                format!("{} {}; ", self.type_name(&field.ty), shader.names.field(&field.name))
            });
            output.line(&format!("struct {name} {{ {}}};", fields.collect::<String>()));
        }
        // A memory barrier orders accesses to coherent buffers and images alone.
        let fenced = mentions("memoryBarrier") || mentions("groupMemoryBarrier");
        for (index, name, named) in shader.whole_buffers() {
            let qualifier = match named.kind {
                Kind::Input => "readonly",
                _ if fenced => "coherent",
                _ => "",
            };
            output.line(&format!(
                "layout(std430, set={BUFFER_SET}, binding={index}) {qualifier} buffer \
                 volten_block{index} {{ {} {name}[]; }};",
                self.type_name(&named.data.ty)
            ));
        }
        for (index, name, image) in shader.whole_images() {
            let sign = match image.scalar {
                Scalar::U32 => "u",
                Scalar::I32 => "i",
                _ => "",
            };
            let dimension = match image.dimension {
                Dimension::D3 => "3D",
                Dimension::D2Array => "2DArray",
                _ => "2D",
            };
            let mut layout = format!("set={IMAGE_SET}, binding={index}");
            let (qualifier, noun) = match image.kind {
                ImageKind::Storage(Some(format)) => {
                    if !is_bgra(image) {
                        layout += &format!(", {:?}", storage_format(format)).to_lowercase();
                    }
                    (if fenced { "coherent " } else { "" }, "image")
                }
                _ => ("", "texture"),
            };
            output.line(&format!(
                "layout({layout}) {qualifier}uniform {sign}{noun}{dimension} {name};"
            ));
        }
        for (index, name) in shader.samplers() {
            output.line(&format!(
                "layout(set={SAMPLER_SET}, binding={index}) uniform sampler {name};"
            ));
        }
        for (name, ty, value) in &shader.constants {
            output.line(&format!("const {} {name} = {value};", self.type_name(ty)));
        }
        for variable in &shader.variables {
            output.line(&format!("{} {};", variable.type_name(self), variable.name));
        }
    }
}

/// Removes `#line`, which would shift the places of errors, and `#version`, whose bytes it returns.
fn lift_directives(text: &mut Text) -> Option<std::ops::Range<usize>> {
    let mut version = None;
    for at in 0..text.tokens.len() {
        if text.tokens[at].directive == Some(at) && matches!(text.word(at + 1), "version" | "line")
        {
            let rest = at..text.tokens.len();
            let end = rest.clone().find(|&end| text.word(end) == "\n").unwrap_or(rest.end);
            if text.word(at + 1) == "version" {
                version = Some(text.span(at..end));
            }
            text.replace(at..end, "");
        }
    }
    version
}

/// Replaces the built-ins that would be wrong in a call that is split or batched.
fn redirect_built_ins(shader: &mut Shader<'_>, text: &mut Text, made: &mut HashMap<Port, String>) {
    for at in 0..text.tokens.len() {
        let port = match text.word(at) {
            "gl_GlobalInvocationID" => Port::Gid,
            "gl_WorkGroupID" => Port::Wid,
            "gl_NumWorkGroups" => Port::Nwg,
            _ => continue,
        };
        let add = || shader.add_hidden(text.word(at), COORDINATES, port);
        let name = made.entry(port).or_insert_with(add);
        text.replace(at..at + 1, name.as_str());
    }
}

/// A number type's name, and the prefix of its vectors and matrices.
fn spelling(scalar: Scalar) -> (&'static str, &'static str) {
    match scalar {
        Scalar::U8 => ("uint8_t", "u8"),
        Scalar::I8 => ("int8_t", "i8"),
        Scalar::U16 => ("uint16_t", "u16"),
        Scalar::I16 => ("int16_t", "i16"),
        Scalar::U32 => ("uint", "u"),
        Scalar::I32 => ("int", "i"),
        Scalar::U64 => ("uint64_t", "u64"),
        Scalar::I64 => ("int64_t", "i64"),
        Scalar::F16 => ("float16_t", "f16"),
        Scalar::F32 => ("float", ""),
        Scalar::F64 => ("double", "d"),
        _ => unreachable!("volten-types is of this crate's own version"),
    }
}

/// Whether `name` may be one of the hundreds of vector, matrix, image and sampler types. A wrong
/// yes only changes a name that could have stayed.
fn is_type_like(name: &str) -> bool {
    let after = |stem| {
        let (prefix, rest) = name.split_once(stem)?;
        (prefix.len() <= 3).then_some(rest)
    };
    let sized = ["vec", "mat", "int", "float"].into_iter().filter_map(after);
    let opaque = ["image", "sampler", "texture", "subpassInput"].into_iter().filter_map(after);
    sized.chain(opaque).any(|rest| rest.starts_with(|c: char| c.is_numeric() || c.is_uppercase()))
        || matches!(name, "sampler" | "subpassInput" | "atomic_uint")
}
