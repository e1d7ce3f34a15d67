//! WGSL → SPIR-V, with naga.
//!
//! The output has one entry point, no override left, and every binding that the source
//! declares. It has no bounds checks and zeroes nothing: the SPIR-V pass does both.

mod constructors;
mod directives;
mod errors;
mod log;
mod overrides;
mod pointer_arguments;
mod preprocess;
mod unused;

use std::borrow::Cow;

use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::back::{PipelineConstants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Module, ScalarKind, ShaderStage, WithSpan};

use self::errors::{chain, semantic, syntax};
use self::preprocess::{Expanded, expand};
use super::Request;
use super::limits::check_nesting;
use super::text::tokens;
use crate::error::Result;
use crate::spirv::{ConstantValue, mend_naga};

pub(super) fn preprocess(request: &Request<'_>) -> Result<String> {
    Ok(expand(request.sources, request.defines())?.code)
}

pub(super) fn compile(request: &Request<'_>) -> Result<Vec<u32>> {
    let mut source = expand(request.sources, request.defines())?;
    directives::blank_implied(&mut source.code);
    if let Some(quote) = tokens(&source.code).find(|&token| token == "\"") {
        let at = quote.as_ptr().addr() - source.code.as_ptr().addr();
        return Err(source.error(Some(at), "this string does not end on its line".to_owned()));
    }
    check_nesting(request.name, &source.code)?;
    source.insert(&constructors::flatten(&source.code));
    translate(request, &source)
}

fn translate(request: &Request<'_>, source: &Expanded<'_>) -> Result<Vec<u32>> {
    let invalid = |reason| request.invalid(reason);
    let mut module = naga::front::wgsl::parse_str(&source.code).map_err(|e| syntax(&e, source))?;
    log::to_marks(&mut module)
        .map_err(|(span, reason)| source.error(span.to_range().map(|span| span.start), reason))?;
    let mut info = validate(&module, source)?;
    let aliased = |call: naga::Span| {
        let message = "this call passes a pointer into a variable that the function also reaches \
            by name or through another pointer, and writes to; pass one pointer to the whole variable";
        source.error(call.to_range().map(|call| call.start), message.to_owned())
    };
    if pointer_arguments::copy_parts(&mut module, &info).map_err(aliased)? {
        info = validate(&module, source)?;
    }
    let entry = entry_point(&module, request.entry_point).map_err(invalid)?;
    let constants = overrides(&module, request.constants).map_err(invalid)?;

    let entry = (ShaderStage::Compute, module.entry_points[entry].name.as_str());
    let processed = process_overrides(&module, &info, Some(entry), &constants);
    if !processed.as_ref().is_ok_and(|(fixed, _)| overrides::are_folded(fixed))
        && let Some(code) =
            overrides::as_constants(&source.code, (&module, &info), entry.1, &constants)
    {
        let mut source = source.clone();
        source.code = code;
        return translate(&Request { constants: &[], ..*request }, &source);
    }
    let (mut fixed, mut info) = processed.map_err(|e| match e {
        PipelineConstantError::ValidationError(error) => semantic(&error, None, source),
        PipelineConstantError::MissingValue(key) => {
            let name = find_override(&module, &key).and_then(|found| found.name.clone());
            let name = name.unwrap_or(key);
            invalid(format!("the override `{name}` has no default; set it with `Shader::constant`"))
        }
        other => invalid(format!("its overrides cannot take these values: {}", chain(&other))),
    })?;
    if let Cow::Owned(fixed) = &mut fixed {
        unused::restore(&module, fixed);
        info = Cow::Owned(validate(fixed, source)?);
    }

    let unchecked = BoundsCheckPolicy::Unchecked;
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG,
        bounds_check_policies: BoundsCheckPolicies {
            index: unchecked,
            buffer: unchecked,
            image_load: unchecked,
            binding_array: unchecked,
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        ..spv::Options::default()
    };
    // Naming the entry point here would drop the bindings that it does not use.
    let words = spv::write_vec(&fixed, &info, &options, None)
        .map_err(|error| source.error(None, chain(&error)))?;
    rspirv::dr::load_words(words).map(mend_naga).map_err(|error| source.error(None, chain(&error)))
}

fn validate(module: &Module, source: &Expanded<'_>) -> Result<ModuleInfo> {
    check(module).map_err(|error| semantic(&error, Some(module), source))
}

/// Accepts all that SPIR-V can express. What volten or the device cannot run is refused later.
fn check(module: &Module) -> Result<ModuleInfo, Box<WithSpan<ValidationError>>> {
    Validator::new(ValidationFlags::all(), spv::supported_capabilities()).validate(module)
}

/// The index of the entry point that was asked for, else of the only one, else of `main`.
fn entry_point(module: &Module, wanted: Option<&str>) -> Result<usize, String> {
    let entries = module.entry_points.iter().enumerate();
    let compute: Vec<_> = entries.filter(|(_, e)| e.stage == ShaderStage::Compute).collect();
    let name = match (wanted, compute.as_slice()) {
        (_, []) => {
            return Err("it has no compute entry point; mark a function with \
                        `@compute @workgroup_size(..)`"
                .to_owned());
        }
        (None, [(index, _)]) => return Ok(*index),
        (name, _) => name.unwrap_or("main"),
    };
    let found = compute.iter().find(|(_, entry)| entry.name == name);
    found.map(|&(index, _)| index).ok_or_else(|| {
        let names = list(compute.iter().map(|(_, entry)| entry.name.as_str()));
        format!(
            "it has no compute entry point named `{name}`; choose one of {names} with \
             `Shader::entry_point`"
        )
    })
}

fn find_override<'a>(module: &'a Module, key: &str) -> Option<&'a naga::Override> {
    module.overrides.iter().map(|(_, found)| found).find(|found| {
        found.name.as_deref() == Some(key) || found.id.is_some_and(|id| key.parse() == Ok(id))
    })
}

/// Checks the values against their overrides, as naga would round and wrap them silently.
fn overrides(
    module: &Module,
    constants: &[(String, ConstantValue)],
) -> Result<PipelineConstants, String> {
    let mut values = PipelineConstants::default();
    for (key, value) in constants {
        let found = find_override(module, key).ok_or_else(|| {
            let names = list(module.overrides.iter().filter_map(|(_, o)| o.name.as_deref()));
            format!("it has no override `{key}`; it has {names}")
        })?;
        let scalar = module.types[found.ty].inner.scalar().unwrap_or(naga::Scalar::BOOL);
        let number = fit(*value, scalar).ok_or_else(|| {
            let bits = u32::from(scalar.width) * 8;
            let ty = match scalar.kind {
                ScalarKind::Bool => "bool".to_owned(),
                ScalarKind::Uint => format!("u{bits}"),
                ScalarKind::Sint => format!("i{bits}"),
                _ => format!("f{bits}"),
            };
            let value = match value {
                ConstantValue::Bool(value) => value.to_string(),
                ConstantValue::Int(value) => value.to_string(),
                ConstantValue::Float(value) => format!("{value:?}"),
            };
            format!("the override `{key}` is of type {ty} and cannot take the value {value}")
        })?;
        // naga knows an override that has an id by that id alone.
        let known_as = found.id.map_or_else(|| key.clone(), |id| id.to_string());
        if values.insert(known_as, number).is_some() {
            let name = found.name.as_ref().unwrap_or(key);
            return Err(format!("the override `{name}` is given two values, by name and by id"));
        }
    }
    Ok(values)
}

/// `value` as the `f64` in which naga carries it, if it suits `scalar`.
fn fit(value: ConstantValue, scalar: naga::Scalar) -> Option<f64> {
    let span = 1i128 << (scalar.width * 8);
    let largest = match scalar.width {
        2 => 65504.0,
        4 => f32::MAX.into(),
        _ => f64::MAX,
    };
    let exact = |int: i128| Some(int as f64).filter(|&float| float as i128 == int);
    match (value, scalar.kind) {
        (ConstantValue::Bool(value), ScalarKind::Bool) => Some(u8::from(value).into()),
        (ConstantValue::Int(int), ScalarKind::Uint) if (0..span).contains(&int) => exact(int),
        (ConstantValue::Int(int), ScalarKind::Sint) if (-span / 2..span / 2).contains(&int) => {
            exact(int)
        }
        (ConstantValue::Int(int), ScalarKind::Float) => exact(int).filter(|x| x.abs() <= largest),
        (ConstantValue::Float(float), ScalarKind::Float) if float.abs() <= largest => Some(float),
        _ => None,
    }
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
