//! Constant tables are stored once, however often they are used.

use volten::debug::StrayIndex;
use volten::{Error, Feature, Gpu, Handle, Kernel, KernelBuilder, Plan, Recorder, Result, args};
use volten_tests::{gpu, gpu_with};

use super::{Language, stored};
use crate::builder::both;

fn of_x() -> KernelBuilder {
    Kernel::builder().each::<u32>("x").returns::<u32>()
}

fn scrambled<const N: usize>(seed: u32) -> [u32; N] {
    std::array::from_fn(|i| (i as u32 + seed).wrapping_mul(2_654_435_761) >> 8)
}

fn map(gpu: &Gpu, kernel: &Kernel, x: &[u32]) -> Result<Vec<u32>> {
    gpu.call::<u32>(kernel, args! { x: &gpu.upload(x)? })?.read()
}

/// `numbers` as an array of arrays of 64 `i32`s.
fn literal(language: Language, numbers: &[u32]) -> String {
    let [outer, inner] = language.pick(["array"; 2], ["int[][]", "int[]"]);
    let row = |row: &[u32]| format!("{inner}({})", format!("{row:?}").trim_matches(['[', ']']));
    format!("{outer}({})", numbers.chunks(64).map(row).collect::<Vec<_>>().join(", "))
}

#[test]
fn a_table_can_be_looked_up_many_times_and_saved() -> Result<()> {
    let (gpu, table, inputs) = (gpu(), scrambled::<256>(1), [0, 7, 255, 1000]);
    let body = "x = T[(x + 1u) & 255u];".repeat(200) + "return x;";
    let right = inputs.map(|x| (0..200).fold(x, |x, _| table[(x as usize + 1) & 255]));
    for kernel in both(&of_x().constant("T", table), &body, &body) {
        assert_eq!(map(&gpu, &kernel, &inputs)?, right);
        // SAFETY: the bytes are those of a kernel from a safe constructor.
        let loaded = unsafe { Kernel::from_bytes(&kernel.to_bytes()) }?;
        assert_eq!(map(&gpu, &loaded, &inputs)?, right);
    }
    Ok(())
}

#[test]
fn a_builder_takes_a_table_of_up_to_32768_numbers() -> Result<()> {
    let (gpu, table, body) = (gpu(), scrambled::<4096>(7), "return T[x] + T[x + 1u];");
    for kernel in both(&of_x().constant("T", table), body, body) {
        let right = [table[0] + table[1], table[4094] + table[4095]];
        assert_eq!(map(&gpu, &kernel, &[0, 4094])?, right);
    }
    let kernel = of_x().constant("T", [[1u32; 4096]; 9]).wgsl("return T[x][x];");
    assert!(matches!(kernel, Err(Error::Limit { needed: 36_864, .. })), "{kernel:?}");
    Ok(())
}

#[test]
fn a_complete_shader_has_a_large_table_in_a_function_that_it_calls_often() {
    let (gpu, table) = (gpu(), scrambled::<4096>(2));
    for language in Language::BOTH {
        let numbers = literal(language, &table);
        let heads = language.pick(
            [
                "const T = $; fn next(i: i32) -> i32 { return T@; }",
                "fn next(i: i32) -> i32 { var t = $; return t@; }",
                "var<private> t = $; fn next(i: i32) -> i32 { return t@; }",
            ],
            [
                "const int T[][] = $; int next(int i) { return T@; }",
                "int next(int i) { if (i < 0) return 0; int t[][] = $; return t@; }",
                "int t[][] = $; int next(int i) { return t@; }",
            ],
        );
        let calls = (0..12).fold("result[0]".to_owned(), |inner, _| format!("next({inner})"));
        let right = (0..12).fold(0, |i, _| table[i as usize & 4095]);
        for head in heads {
            let full = head.replace('$', &numbers).replace('@', "[(i >> 6) & 63][i & 63]");
            let source = language.storing(&full, &calls);
            assert_eq!(stored(&gpu, &language.shader(&source)), right as i32, "{head}");
        }
    }
}

#[test]
fn an_array_that_is_not_always_its_constant_stays_a_variable() -> Result<()> {
    let gpu = gpu();
    let builder = of_x().constant("A", [5u32; 32]).constant("B", [9u32; 32]);
    for (statements, right) in [
        ("if (x == 1u) { t = A; }", [0, 5]),
        ("t = A; if (x == 1u) { t = B; }", [5, 9]),
        ("t = A; t[x] += x;", [5, 6]),
        ("x += t[x]; t = A; x += t[x];", [5, 5]),
        ("if (t[x] == 0u) { t = A; return 1u; }", [1, 1]),
    ] {
        let [wgsl, glsl] = ["var t: array<u32, 32>;", "uint t[32];"]
            .map(|declaration| format!("{declaration} {statements} return t[x];"));
        for kernel in both(&builder, &wgsl, &glsl) {
            assert_eq!(map(&gpu, &kernel, &[0, 1])?, right, "{statements}");
        }
    }
    // All that this kernel does is to give its element a constant.
    let builder = Kernel::builder().each_mut::<[u32; 32]>("row").constant("A", [5u32; 32]);
    for kernel in both(&builder, "fn main() { row = A; }", "void main() { row = A; }") {
        let mut rows = gpu.zeros::<[u32; 32]>(2)?;
        gpu.run(&kernel, args! { row: &mut rows })?;
        assert_eq!(rows.read()?, [[5; 32]; 2]);
    }
    Ok(())
}

#[test]
fn a_table_holds_structs_vectors_matrices_and_truth_values() -> Result<()> {
    let gpu = gpu();
    let rows = |row: fn(u32, bool) -> String| (0..5).map(|i| row(i, i == 3)).collect::<Vec<_>>();
    let wgsl = rows(|i, on| format!("Row({on}, vec3i(1, -{i}, 2), mat2x2f(1, 2, {i}, 4))"));
    let glsl = rows(|i, on| format!("Row({on}, ivec3(1, -{i}, 2), mat2(1, 2, {i}, 4))"));
    let wgsl = format!(
        "struct Row {{ on: bool, v: vec3i, m: mat2x2f }} const T = array({});",
        wgsl.join(",")
    );
    let glsl = format!(
        "struct Row {{ bool on; ivec3 v; mat2 m; }}; const Row T[] = Row[]({});",
        glsl.join(",")
    );
    for kernel in [
        of_x().helper("rows", wgsl).wgsl(
            "let row = T[x]; return u32(row.on) * 100u + u32(-T[x].v.y) * 10u + u32(T[x].m[1][0]);",
        )?,
        of_x().helper("rows", glsl).glsl(
            "Row row = T[x]; return uint(row.on) * 100u + uint(-T[x].v.y) * 10u + uint(T[x].m[1][0]);",
        )?,
    ] {
        assert_eq!(map(&gpu, &kernel, &[0, 3, 4])?, [0, 133, 44]);
    }
    Ok(())
}

#[test]
fn a_table_holds_wide_and_narrow_numbers() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::F64, Feature::Int8, Feature::Int16]) {
        return Ok(());
    }
    let builder = (of_x().constant("D", std::array::from_fn::<_, 20, _>(|i| 1e15 + i as f64)))
        .constant("S", std::array::from_fn::<_, 20, _>(|i| -1000 * i as i16))
        .constant("B", std::array::from_fn::<_, 20, _>(|i| 200 + i as u8));
    let kernel = builder.glsl("return uint(int(D[x] - 1e15lf) - int(S[x]) + int(B[x]));")?;
    assert_eq!(map(&gpu, &kernel, &[0, 19])?, [200, 19_238]);
    Ok(())
}

#[test]
fn kernels_with_tables_fuse_and_replay() -> Result<()> {
    let (gpu, first, second) = (gpu(), scrambled::<256>(3), scrambled::<256>(4));
    let body = "return T[x & 255u] ^ T[(x >> 8u) & 255u];";
    let [a, b] = both(&of_x().constant("T", first), body, body);
    let c = of_x().constant("T", second).wgsl(body)?;
    let plan = Plan::new(move |p, x: Handle<u32>| {
        [&a, &c, &b, &a].into_iter().try_fold(x, |x, kernel| p.call::<u32>(kernel, args! { x: &x }))
    });
    let step = |x: u32, t: [u32; 256]| t[x as usize & 255] ^ t[(x as usize >> 8) & 255];
    let inputs: Vec<u32> = (0..3000).collect();
    let right = inputs.iter().map(|&x| [first, second, first, first].into_iter().fold(x, step));
    let (mut job, x, right) = (plan.job(&gpu), gpu.upload(&inputs)?, right.collect::<Vec<_>>());
    assert_eq!(job.explain(&x)?.dispatches(), 1);
    for _ in 0..4 {
        assert_eq!(job.run(&x)?.read()?, right);
    }
    Ok(())
}

#[test]
fn a_table_outlives_its_kernel_and_is_indexed_safely() -> Result<()> {
    let table = scrambled::<64>(5);
    let builder = of_x().constant("T", table).constant("U", [0u32; 64]);
    let kernels = || both(&builder, "return T[x] + U[x & 63u];", "return T[x] + U[x & 63u];");
    let (plain, checked) = (gpu(), gpu_with(|builder| builder.checked(true)));
    for kernel in kernels() {
        let x = plain.upload(&[1, 64, u32::MAX])?;
        let found = plain.call::<u32>(&kernel, args! { x: &x })?;
        drop(kernel);
        assert_eq!(found.read()?, [table[1], table[63], table[63]]);
    }
    for kernel in kernels() {
        let Err(Error::OutOfRange(access)) = map(&checked, &kernel, &[1, 70]) else {
            panic!("the index was not reported");
        };
        assert!(matches!(access.index, StrayIndex::Element { index: 70, len: 64, .. }), "{access}");
    }
    Ok(())
}

#[test]
fn a_kernel_with_no_binding_to_spare_keeps_its_table() -> Result<()> {
    let (gpu, table) = (gpu(), scrambled::<32>(6));
    let inputs = gpu.device().limits.max_storage_buffers.min(64) - 2;
    let names: Vec<_> = (0..inputs).map(|i| format!("b{i}")).collect();
    let builder = names.iter().fold(of_x().constant("T", table), KernelBuilder::input::<u32>);
    let x = gpu.upload(&[3u32])?;
    let args = names.iter().fold(args! { x: &x }, |args, name| args.set(name, &x));
    assert_eq!(gpu.call::<u32>(&builder.wgsl("return T[x];")?, args)?.read()?, [table[3]]);
    Ok(())
}
