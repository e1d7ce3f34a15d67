//! Bytes that are not a whole saved kernel give an error.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use volten::{Error, Kernel};

use super::saved::VERSION_1;

fn load(bytes: &[u8]) -> volten::Result<Kernel> {
    // SAFETY: no kernel that comes of this is run.
    unsafe { Kernel::from_bytes(bytes) }
}

#[track_caller]
fn damage_in(bytes: &[u8]) -> String {
    match load(bytes) {
        Err(Error::Damaged { reason, .. }) => reason,
        other => panic!("expected damage, got {other:?}"),
    }
}

/// Puts the length and the checksum right, from the manual's description of them.
fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    let length = bytes.len() as u32;
    bytes[12..16].copy_from_slice(&length.to_le_bytes());
    bytes.truncate(bytes.len() - 4);
    let bit = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    let crc = !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), bit));
    [bytes, crc.to_le_bytes().to_vec()].concat()
}

#[test]
fn every_cut_and_every_flipped_bit_is_caught() {
    let mut bytes = VERSION_1[0].to_vec();
    for at in 0..bytes.len() {
        assert!(damage_in(&bytes[..at]).contains("again"));
        for bit in 0..8 {
            bytes[at] ^= 1 << bit;
            damage_in(&bytes);
            bytes[at] ^= 1 << bit;
        }
    }
    bytes.push(b'\n');
    damage_in(&bytes);
}

#[test]
fn a_later_format_is_told_from_damage() {
    let mut bytes = VERSION_1[0].to_vec();
    assert_eq!(seal(bytes.clone()), bytes);
    bytes[8] = 3;
    assert!(damage_in(&bytes).contains("checksum"));
    let later = load(&seal(bytes));
    assert!(matches!(later, Err(Error::LaterFormat { found: 3, supported: 2, .. })), "{later:?}");
}

#[test]
fn other_things_are_recognised() {
    let spirv = include_bytes!("../../fixtures/shaders/scale.stripped.spv");
    assert!(damage_in(spirv).contains("from_spirv"));
    assert!(damage_in(b"#version 450").contains("to_bytes"));
    assert!(matches!(load(&vec![0; 65 << 20]), Err(Error::Limit { limit: "max_saved_bytes", .. })));
}

/// The loader has a list of its own, which must keep up with `Feature`.
#[test]
fn a_saved_kernel_can_name_every_feature() {
    let declarations = include_str!("../../../volten/types/src/feature.rs");
    let names = declarations.lines().filter_map(|l| l.split_once(" = \"")?.1.strip_suffix("\","));
    // After the header, the name, the workgroup size and the shared bytes.
    let (before, after) = VERSION_1[0].split_at(16 + 4 + "complete".len() + 12 + 8);
    let needing = |name: &str| {
        let list = [&1u32.to_le_bytes(), &(name.len() as u32).to_le_bytes(), name.as_bytes()];
        let mut bytes = [before, &list.concat(), after.strip_prefix(&[0; 4]).unwrap()].concat();
        bytes[8] += u8::from(name == "shaderBFloat16CooperativeMatrix");
        seal(bytes)
    };
    let loaded =
        names.map(|name| assert_eq!(load(&needing(name)).unwrap().to_bytes(), needing(name)));
    assert!(loaded.count() >= 46);
    assert!(damage_in(&needing("telepathy")).contains("telepathy"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// A stretch is replaced, mostly in the interface, which comes first.
    #[test]
    fn damage_is_caught_and_cannot_panic_even_with_a_right_checksum(
        form in 0..3_usize,
        at in prop_oneof![4 => 16..600_usize, 1 => any::<Index>().prop_map(|at| 16 + at.index(1500))],
        removed in 0..5_usize,
        inserted in prop::collection::vec(prop_oneof![0..8_u8, Just(0xff), any::<u8>()], 0..5),
        keeps_length: bool,
    ) {
        let mut bytes = VERSION_1[form].to_vec();
        bytes.splice(at..at + if keeps_length { inserted.len() } else { removed }, inserted);
        prop_assert_eq!(load(&bytes).is_ok(), bytes == VERSION_1[form]);
        let bytes = seal(bytes);
        match load(&bytes) {
            Ok(kernel) => prop_assert_eq!(kernel.to_bytes(), bytes),
            Err(error) => prop_assert!(matches!(error, Error::Damaged { .. }), "{error}"),
        }
    }
}
