//! Complete shaders in GLSL, WGSL and SPIR-V.

mod aliases;
mod binding;
mod errors;
mod images;
mod limits;
mod mistakes;
mod options;
mod spirv;
mod tables;
mod text;

use volten::{DiskCache, Error, Format, Gpu, Shader, args};

/// Does for a test that opens no `Gpu` what the harness does for the others.
pub(crate) fn leave_the_users_cache_alone() {
    if std::env::var_os("VOLTEN_CACHE").is_none() {
        DiskCache::off().install();
    }
}

/// The two languages, for tests that must hold in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Wgsl,
    Glsl,
}

impl Language {
    pub(crate) const BOTH: [Self; 2] = [Self::Wgsl, Self::Glsl];

    pub(crate) fn pick<T>(self, wgsl: T, glsl: T) -> T {
        if self == Self::Wgsl { wgsl } else { glsl }
    }

    pub(crate) fn shader(self, source: &str) -> Shader {
        leave_the_users_cache_alone();
        if self == Self::Wgsl { Shader::wgsl(source) } else { Shader::glsl(source) }
    }

    /// `main.wgsl` or `main.comp`.
    pub(crate) fn file(self) -> &'static str {
        self.pick("main.wgsl", "main.comp")
    }

    /// A shader that starts with `head`, then stores the expression `value` in `result[0]`.
    pub(crate) fn storing(self, head: &str, value: &str) -> String {
        let (binding, main) = self.pick(
            (
                "@group(0) @binding(0) var<storage, read_write> result: array<i32>;",
                "@compute @workgroup_size(1) fn main()",
            ),
            ("buffer Result { int result[]; };", "void main()"),
        );
        format!("{head}\n{binding}\n{main} {{\n\tresult[0] = {value};\n}}\n")
    }
}

/// What WGSL and GLSL call the format of a storage image.
pub(crate) fn format_names(format: Format) -> [&'static str; 2] {
    match format {
        Format::R8 => ["r8unorm", "r8"],
        Format::R32F => ["r32float", "r32f"],
        Format::Rgba16F => ["rgba16float", "rgba16f"],
        Format::Rgba32F => ["rgba32float", "rgba32f"],
        _ => ["rgba8unorm", "rgba8"],
    }
}

/// What a shader made by [`Language::storing`] stores.
#[track_caller]
pub(crate) fn stored(gpu: &Gpu, shader: &Shader) -> i32 {
    let kernel = shader.compile().unwrap_or_else(|error| panic!("{error}"));
    let mut result = gpu.zeros::<i32>(1).unwrap();
    gpu.run(&kernel, args! { result: &mut result }.groups([1, 1, 1])).unwrap();
    result.read().unwrap()[0]
}

/// The file, line, column and message of the error in `shader`.
#[track_caller]
fn fault(shader: &Shader) -> (String, u32, u32, String) {
    leave_the_users_cache_alone();
    match shader.compile() {
        Err(Error::Compile { file, line, column, message, .. }) => (file, line, column, message),
        other => panic!("expected a compile error, got {other:?}"),
    }
}

/// The reason for which `shader` is an invalid kernel.
#[track_caller]
fn refusal(shader: &Shader) -> String {
    leave_the_users_cache_alone();
    match shader.compile() {
        Err(Error::InvalidKernel { reason, .. }) => reason,
        other => panic!("expected an invalid kernel, got {other:?}"),
    }
}

#[track_caller]
pub(crate) fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "`{message}` does not mention `{part}`");
    }
}
