//! WGSL, GLSL and the CPU must agree on random programs, whether a front end folds them or a
//! device runs them. `VOLTEN_TEST_LANGUAGES=CASES[,FIRST_SEED]` makes the run longer.

mod evaluate;
mod findings;
mod generate;
mod glsl;
mod print;
mod run;
mod syntax;
mod wgsl;

use anyhow::{Result, ensure};
use volten::Gpu;
use volten_tests::gpu;

use self::evaluate::evaluate;
use self::generate::generate;
use self::print::{Stage, print};
use self::run::run;
use self::syntax::{Case, Scalar};
use crate::shaders::Language;

const DEFAULT_CASES: u64 = 24;
const CASES_IN_A_MODULE: usize = 8;

/// Part of the one error that a well-formed case may get, in about one of fifty with specialisation
/// constants.
const GLSLANG_REFUSAL: &str = "copy them to variables first";

#[test]
fn random_wgsl_agrees_with_the_cpu() {
    compare(Language::Wgsl);
}

#[test]
fn random_glsl_agrees_with_the_cpu() {
    compare(Language::Glsl);
}

fn seeds() -> std::ops::Range<u64> {
    let Ok(setting) = std::env::var("VOLTEN_TEST_LANGUAGES") else { return 0..DEFAULT_CASES };
    let (cases, first) = setting.split_once(',').unwrap_or((&setting, "0"));
    let [cases, first] = [cases, first]
        .map(|number| number.parse::<u64>().expect("VOLTEN_TEST_LANGUAGES is CASES[,FIRST_SEED]"));
    first..first + cases
}

fn compare(language: Language) {
    let (gpu, seeds, mut failures, mut refused) = (gpu(), seeds(), Vec::new(), 0);
    for first in seeds.clone().step_by(CASES_IN_A_MODULE) {
        let cases: Vec<_> = (first..seeds.end).take(CASES_IN_A_MODULE).map(generate).collect();
        for stage in [Stage::Constant, Stage::Override, Stage::RunTime, Stage::Mixed] {
            let applies = |case: &&Case| {
                (stage == Stage::RunTime || !case.liberties.run_time_only)
                    && (language == Language::Wgsl || !case.liberties.wgsl_only)
            };
            let cases: Vec<_> = cases.iter().filter(applies).collect();
            for (cases, error) in narrow(&cases, &|cases| check(&gpu, cases, language, stage)) {
                if stage == Stage::Override && error.to_string().contains(GLSLANG_REFUSAL) {
                    refused += 1;
                    continue;
                }
                let failure = format!("seed {} as {stage:?}: {error}", cases[0].seed);
                eprintln!("{failure}\n{}", print(cases, language, stage).source);
                failures.push(failure);
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(refused <= 1 + seeds.count() / 10, "{refused} cases were refused");
}

/// The groups of `cases` that fail, each halved for as long as a half still does.
fn narrow<'a>(
    cases: &'a [&'a Case],
    check: &dyn Fn(&[&Case]) -> Result<()>,
) -> Vec<(&'a [&'a Case], anyhow::Error)> {
    let Err(error) = check(cases) else { return Vec::new() };
    let halves = cases.chunks(cases.len().div_ceil(2)).filter(|_| cases.len() > 1);
    let smaller: Vec<_> = halves.flat_map(|half| narrow(half, check)).collect();
    if smaller.is_empty() { vec![(cases, error)] } else { smaller }
}

fn check(gpu: &Gpu, cases: &[&Case], language: Language, stage: Stage) -> Result<()> {
    let right: Vec<_> = cases.iter().flat_map(|case| evaluate(case).unwrap()).collect();
    if right.is_empty() {
        return Ok(());
    }
    let module = print(cases, language, stage);
    let outputs = run(gpu, language, &module.source, &module.inputs, right.len())?;
    let value = |(bits, &(scalar, _)): (u32, &(Scalar, f64))| match scalar {
        Scalar::F32 => f64::from(f32::from_bits(bits)),
        Scalar::I32 => f64::from(bits as i32),
        Scalar::U32 | Scalar::Bool => f64::from(bits),
    };
    let got: Vec<_> = outputs.into_iter().zip(&right).map(value).collect();
    let right: Vec<_> = right.into_iter().map(|(_, value)| value).collect();
    ensure!(got == right, "got {got:?}, not {right:?}, from the inputs {:?}", module.inputs);
    Ok(())
}
