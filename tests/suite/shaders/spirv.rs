//! Modules that other tools have compiled. `tests/fixtures/README.md` says how.

use volten::{Args, Error, Kernel, Shader, args};
use volten_tests::gpu;

use super::{assert_mentions, refusal};

const OPTIMISED: &[u8] = include_bytes!("../../fixtures/shaders/scale.optimised.spv");
const STRIPPED: &[u8] = include_bytes!("../../fixtures/shaders/scale.stripped.spv");

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn shader(fixture: &[u8]) -> Shader {
    // SAFETY: the fixtures pass spirv-val.
    unsafe { Shader::spirv(words(fixture)) }
}

#[test]
fn an_optimised_module_binds_by_name_even_what_it_never_uses() {
    let gpu = gpu();
    let swapped: Vec<_> = words(OPTIMISED).into_iter().map(u32::swap_bytes).collect();
    for words in [words(OPTIMISED), swapped] {
        // SAFETY: the fixture passes spirv-val.
        let kernel = unsafe { Kernel::from_spirv(&words) }.unwrap();
        let (mut data, spare) = (gpu.upload(&[2.0f32, 4.0]).unwrap(), gpu.zeros::<f32>(1).unwrap());
        let args = args! { data: &mut data, spare: &spare, factor: 0.5f32, n: 2u32 };
        gpu.run(&kernel, args.threads(2)).unwrap();
        gpu.run(&kernel, args! { data: &mut data, factor: 3.0f32, n: 1u32 }).unwrap();
        assert_eq!(data.read().unwrap(), [3.0, 2.0]);
    }
}

#[test]
fn a_stripped_module_binds_by_place_and_takes_constants_by_id() {
    let gpu = gpu();
    let kernel = shader(STRIPPED).constant(0, 2).constant(1, 100.0).compile().unwrap();
    let mut data = gpu.upload(&[1.0f32, 2.0, 3.0]).unwrap();
    let push = [2.0f32.to_bits(), 3];
    let args = Args::new().set("set0.binding3", &mut data).set("push_constants", Words(push));
    gpu.run(&kernel, args.groups([1, 1, 1])).unwrap();
    assert_eq!(data.read().unwrap(), [102.0, 104.0, 3.0]);
}

/// Plain data of which volten knows only the size.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Words([u32; 2]);

#[test]
fn options_that_do_not_suit_a_module_are_refused() {
    assert_mentions(&refusal(&shader(OPTIMISED).define("N", 1)), &["`Shader::constant`"]);
    assert_mentions(&refusal(&shader(OPTIMISED).entry_point("other")), &["other", "main"]);
    assert_mentions(&refusal(&shader(STRIPPED).constant("offset", 1.0)), &["offset"]);
}

#[test]
fn words_that_are_not_a_whole_module_are_refused() {
    let whole = words(OPTIMISED);
    for words in
        [&[][..], &[1, 2, 3, 4, 5, 6], &whole[..whole.len() / 2], &whole[..whole.len() - 1]]
    {
        // SAFETY: no kernel comes of them, so no driver sees them.
        let result = unsafe { Kernel::from_spirv(words) };
        assert!(matches!(result, Err(Error::Damaged { .. })), "{result:?}");
    }
}
