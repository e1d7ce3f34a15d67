//! `volten inspect`.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use volten::build::describe;
use volten::{Kernel, Shader};

use crate::{Preprocessor, unlocated};

const SPIRV_MAGIC: u32 = 0x0723_0203;
/// More than volten accepts, so that its own limit is the one reported.
const MAX_BYTES: u64 = 128 << 20;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A saved kernel, a SPIR-V module, or source (.comp, .glsl, .wgsl).
    file: PathBuf,
    #[command(flatten)]
    preprocessor: Preprocessor,
    /// The function to run, if there are several.
    #[arg(long, value_name = "FUNCTION")]
    entry_point: Option<String>,
}

pub(crate) fn run(options: &Options) -> Result<String> {
    let Options { file, preprocessor, entry_point } = options;
    let compile = |shader: Shader| {
        let shader = preprocessor.include_dirs.iter().fold(shader, Shader::include_dir);
        let shader = preprocessor.defines().fold(shader, |s, (name, value)| s.define(name, value));
        entry_point.iter().fold(shader, Shader::entry_point).compile().map_err(unlocated)
    };
    let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
    if ["comp", "glsl", "wgsl"].iter().any(|known| extension == *known) {
        return Ok(describe(&compile(Shader::from_file(file))?));
    }

    let load = || {
        let mut bytes = Vec::new();
        File::open(file)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
        let magics = [SPIRV_MAGIC.to_le_bytes(), SPIRV_MAGIC.to_be_bytes()];
        if !magics.iter().any(|magic| bytes.starts_with(magic)) {
            // SAFETY: the kernel is only described. No device sees it.
            return Ok(unsafe { Kernel::from_bytes(&bytes) }.map_err(unlocated)?);
        }
        let (words, rest) = bytes.as_chunks();
        ensure!(rest.is_empty(), "the SPIR-V ends in the middle of a word");
        let words: Vec<_> = words.iter().copied().map(u32::from_le_bytes).collect();
        // SAFETY: as above.
        let shader = unsafe { Shader::spirv(words) };
        Ok(compile(shader.name(file.file_stem().unwrap_or_default().to_string_lossy()))?)
    };
    load().map(|kernel| describe(&kernel)).with_context(|| file.display().to_string())
}
