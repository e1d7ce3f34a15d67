//! Wraps the user's source in declarations, and compiles it.
//!
//! Whole buffers, whole images and samplers become bindings. Every other name that the builder
//! provides becomes a private variable, so that helpers see it and local names can shadow it. The
//! entry point takes nothing, runs one thread and guards nothing. Errors come out in the user's own
//! places and words.

mod advice;
#[cfg(feature = "wgsl")]
mod atomics;
mod check;
mod conditionals;
#[cfg(feature = "glsl")]
mod glsl;
mod literal;
mod names;
mod output;
mod statements;
mod text;
#[cfg(feature = "wgsl")]
mod wgsl;

use std::collections::HashSet;

use volten_types::Scalar;

use self::literal::Literal;
use self::names::Names;
use self::output::Output;
use self::text::Text;
use super::declaration::{Data, Declaration, Kind, Named};
use super::images::pixel_type;
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::frontend::{self, Language, to_spirv};
use crate::interface::{ImageSlot, Role, Shaped};
use crate::program::Port;
use crate::spirv::{Editor, parse};
use crate::types::Type;

/// The descriptor set of whole buffers, each of which is bound at its index. It is one that source
/// with bindings of its own is unlikely to use.
pub(super) const BUFFER_SET: u32 = 7;
/// The set in which a buffer appears again, with atomic types.
pub(super) const ATOMIC_SET: u32 = 6;
/// The sets of whole images and of samplers, each of which is bound at its index.
pub(super) const IMAGE_SET: u32 = 5;
pub(super) const SAMPLER_SET: u32 = 4;

const COORDINATES: Type = Type::Vector { scalar: Scalar::U32, len: 3 };

/// What the generated source and its SPIR-V hold.
#[derive(Debug)]
pub(super) struct Compiled {
    pub editor: Editor,
    /// Whether the source has a `main`.
    pub is_short: bool,
    pub variables: Vec<Variable>,
}

/// A private variable that volten declares.
#[derive(Debug)]
pub(super) struct Variable {
    pub name: String,
    /// `None` is `bool`.
    ty: Option<Type>,
    pub content: Content,
}

#[derive(Debug)]
pub(super) enum Content {
    Port(Port),
    /// The bits of each number of a constant that has no literal.
    Constant(Vec<u64>),
}

/// What differs between the languages.
trait Dialect {
    /// Whether no variable or field may have this name.
    fn is_reserved(&self, name: &str) -> bool;
    /// Whether a variable of this name would hide something that is used without a call.
    fn is_predeclared(&self, name: &str) -> bool;
    /// Whether no look at its neighbours can tell this word as a name from the language's own.
    fn is_indispensable(&self, name: &str) -> bool;
    /// Whether the word at `at` is a keyword, a type or a qualifier there, and no name.
    fn is_syntax(&self, text: &Text, at: usize) -> bool;
    /// Whether `word` can come after a field's name in a struct's declaration.
    fn follows_field(&self, word: &str) -> bool;
    /// Whether the word at `at`, which no bracket encloses, is a name being declared.
    fn is_declared(&self, text: &Text, at: usize) -> bool;
    /// Whether it is that of a function.
    fn declares_function(&self, text: &Text, at: usize) -> bool;
    /// Whether the word at `at`, which no bracket encloses, starts a function's definition.
    fn starts_function(&self, text: &Text, at: usize) -> bool;
    fn type_name(&self, ty: &Type) -> String;
    /// `None` if the number is better held in a variable.
    fn literal(&self, scalar: Scalar, literal: Literal) -> Option<String>;
    /// The most elements that an array's constructor takes.
    fn longest_array(&self) -> u32;
    /// Writes the whole shader. It may edit `texts`, the last of which is the kernel's own.
    fn write<'a>(&self, shader: &mut Shader<'_>, texts: &'a mut [Text]) -> Result<Output<'a>>;
}

/// All that a dialect has to declare.
struct Shader<'a> {
    declaration: &'a Declaration,
    names: Names,
    variables: Vec<Variable>,
    /// The name, the type and the expression of each.
    constants: Vec<(String, &'a Type, String)>,
    /// The index of the token `main` in the kernel's source.
    main: Option<usize>,
    /// The name of the function that holds a value kernel's statements.
    function: String,
    /// Every word in the source and the helpers.
    words: HashSet<String>,
}

pub(super) fn compile(
    declaration: &Declaration,
    language: Language,
    source: &str,
    cache: Option<&dyn Cache>,
) -> Result<Compiled> {
    let dialect: &dyn Dialect = match language {
        #[cfg(feature = "wgsl")]
        Language::Wgsl => &wgsl::Wgsl,
        #[cfg(feature = "glsl")]
        Language::Glsl => &glsl::Glsl,
    };
    let helpers = declaration.helpers.iter().map(|(name, text)| (name, text.as_str()));
    let texts = helpers.chain([(&declaration.name, source)]);
    let texts: Vec<_> =
        texts.map(|(name, text)| frontend::text::Text::new(language.into(), name, text)).collect();
    let dead = conditionals::dead_code(language, &texts);
    let texts = texts.into_iter().zip(dead).map(|(text, dead)| Text::new(text, &dead));
    let mut texts: Vec<_> = texts.collect::<Result<_>>()?;
    let mut shader = Shader::new(dialect, declaration, &texts)?;
    texts.iter_mut().for_each(|text| shader.names.apply(dialect, text));
    let no_return = statements::no_return(dialect, declaration, &texts[texts.len() - 1]);
    let output = dialect.write(&mut shader, &mut texts)?;

    let spirv = match to_spirv(language, &declaration.name, &output.code, cache) {
        Ok(spirv) => spirv,
        Err(Error::Compile { file, line, column, message, .. }) => {
            let lacks_return = statements::lacks_return(&message, &shader.function);
            let message = shader.names.restore(message);
            let located = no_return.filter(|_| lacks_return);
            let located = located.or_else(|| output.locate(line, column, &message));
            let located = located.map(|it| advice::misuse(declaration, &texts, &it).unwrap_or(it));
            let (line, column, source_line) = (0, 0, String::new());
            return Err(located.unwrap_or(Error::Compile {
                file,
                line,
                column,
                message,
                source_line,
            }));
        }
        Err(other) => return Err(other),
    };
    let editor = Editor::new(parse(&spirv)?, &declaration.name);
    match no_return {
        Some(error) if statements::falls_through(&editor, &shader.function) => Err(error),
        _ => Ok(Compiled { editor, is_short: shader.main.is_some(), variables: shader.variables }),
    }
}

impl<'a> Shader<'a> {
    fn new(dialect: &dyn Dialect, declaration: &'a Declaration, texts: &[Text]) -> Result<Self> {
        if let Some(name) = declaration.names().find(|name| dialect.is_indispensable(name)) {
            return Err(declaration.invalid(format!(
                "the name `{name}` is a statement or a basic type of the language; choose another"
            )));
        }
        let source = &texts[texts.len() - 1];
        let is_main = |&(at, word): &(usize, &str)| {
            word == "main" && source.tokens[at].depth == 0 && dialect.declares_function(source, at)
        };
        let main = source.words().find(is_main).map(|(at, _)| at);
        if main.is_some() && declaration.returns.is_some() {
            return Err(declaration.invalid(
                "it declares `returns`, and its source has a `main`; give only the statements that \
                 return the value, and put functions in a `helper`",
            ));
        }
        if main.is_none() {
            statements::check(dialect, source)?;
        }
        let mut names = Names::new(dialect, declaration, texts);
        let mut shader = Self {
            declaration,
            function: names.alias(&declaration.name),
            names,
            variables: Vec::new(),
            constants: Vec::new(),
            main,
            words: texts.iter().flat_map(Text::words).map(|(_, word)| word.to_owned()).collect(),
        };
        shader.add_declared(dialect);
        shader.add_provided(dialect, &texts[..texts.len() - usize::from(main.is_none())]);
        Ok(shader)
    }

    fn add_declared(&mut self, dialect: &dyn Dialect) {
        let declaration = self.declaration;
        let each = declaration.buffers().enumerate().map(|(at, named)| (named, Port::Buffer(at)));
        let each = each.filter(|(named, _)| matches!(named.kind, Kind::Each | Kind::EachMut));
        let scalars = declaration.scalars().enumerate();
        for (named, port) in each.chain(scalars.map(|(at, named)| (named, Port::Argument(at)))) {
            let (name, ty) = (self.names.variable(&named.name).to_owned(), named.data.ty.clone());
            self.variables.push(Variable { name, ty: Some(ty), content: Content::Port(port) });
        }
        for (at, image) in declaration.images.iter().enumerate() {
            if image.role == Role::Each {
                let name = self.names.variable(&image.names[0]).to_owned();
                let content = Content::Port(Port::Image(at));
                self.variables.push(Variable { name, ty: Some(pixel_type(image.scalar)), content });
            }
        }
        for Named { name, kind, data: Data { ty, .. } } in &declaration.named {
            let Kind::Constant(bytes) = kind else { continue };
            let name = self.names.variable(name).to_owned();
            if let Some(expression) = literal::expression(dialect, ty, bytes) {
                self.constants.push((name, ty, expression));
            } else {
                let bits = literal::bits(ty, bytes).into_iter().map(|(_, bits)| bits).collect();
                let (ty, content) = (Some(ty.clone()), Content::Constant(bits));
                self.variables.push(Variable { name, ty, content });
            }
        }
    }

    /// Adds the names that volten offers, where the source uses one and means nothing else by it.
    /// `modules` are the texts whose outermost declarations are global.
    fn add_provided(&mut self, dialect: &dyn Dialect, modules: &[Text]) {
        let mut offered = vec![("gid", Port::Gid), ("thread_count", Port::Threads)];
        if self.main.is_some() {
            offered.extend([("lid", Port::Lid), ("wid", Port::Wid), ("nwg", Port::Nwg)]);
            offered.push(("in_range", Port::InRange));
        }
        let offered = offered.into_iter().map(|(name, port)| (name.to_owned(), port));
        let shapes = self.declaration.shaped().map(|(name, shaped)| match shaped {
            Shaped::Buffer(at) => (format!("{name}_shape"), Port::Shape(at)),
            Shaped::Image(at) => (format!("{name}_shape"), Port::ImageShape(at)),
        });
        for (name, port) in offered.chain(shapes) {
            let declares = |text: &Text| {
                let mut uses = text.words().filter(|&(_, word)| word == name);
                uses.any(|(at, _)| text.tokens[at].depth == 0 && dialect.is_declared(text, at))
            };
            if self.words.contains(&name)
                && !self.declaration.declares(&name)
                && !modules.iter().any(declares)
            {
                let ty = (port != Port::InRange).then_some(COORDINATES);
                self.variables.push(Variable { name, ty, content: Content::Port(port) });
            }
        }
    }

    /// Adds a variable that the source cannot name, and that errors show as `known_as`.
    fn add_hidden(&mut self, known_as: &str, ty: Type, port: Port) -> String {
        let name = self.names.alias(known_as);
        let content = Content::Port(port);
        self.variables.push(Variable { name: name.clone(), ty: Some(ty), content });
        name
    }

    /// Adds the variable for the result, and returns the name of the function for a value kernel's
    /// statements and the statement that calls it.
    fn add_body(&mut self) -> (String, String) {
        let function = self.function.clone();
        let result = self.declaration.returns.as_ref().map(|data| {
            self.add_hidden("result", data.ty.clone(), self.declaration.result_port()) + " = "
        });
        let call = format!("{}{function}();", result.unwrap_or_default());
        (function, call)
    }

    /// The index, the name in the shader and the declaration of each `input` and `output`.
    fn whole_buffers(&self) -> impl Iterator<Item = (usize, &str, &'a Named)> {
        (self.declaration.buffers().enumerate())
            .filter(|(_, named)| matches!(named.kind, Kind::Input | Kind::Output))
            .map(|(index, named)| (index, self.names.variable(&named.name), named))
    }

    /// The index, the name in the shader and the declaration of each `input_image` and `output_image`.
    fn whole_images(&self) -> impl Iterator<Item = (usize, &str, &'a ImageSlot)> {
        (self.declaration.images.iter().enumerate())
            .filter(|(_, image)| image.role == Role::Whole)
            .map(|(index, image)| (index, self.names.variable(&image.names[0]), image))
    }

    /// Whether a word of the source or of a helper starts with `prefix`.
    fn mentions(&self, prefix: &str) -> bool {
        self.words.iter().any(|word| word.starts_with(prefix))
    }

    /// The index and the name in the shader of each sampler.
    fn samplers(&self) -> impl Iterator<Item = (usize, &str)> {
        self.declaration.samplers.iter().map(|name| self.names.variable(name)).enumerate()
    }
}

impl Variable {
    fn type_name(&self, dialect: &dyn Dialect) -> String {
        self.ty.as_ref().map_or_else(|| "bool".to_owned(), |ty| dialect.type_name(ty))
    }
}
