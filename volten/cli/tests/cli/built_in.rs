//! The kernels that the command has compiled for volten itself.

use volten::{Kernel, args};

const MAX: u32 = u32::MAX;

/// What `INDIRECT` must write, worked out in integers that cannot overflow.
fn model(counts: &[u32], unit: [u32; 3], group: [u32; 3], max: [u32; 3], linear: bool) -> [u32; 6] {
    let [unit, group, max] = [unit, group, max].map(|axes| axes.map(u128::from));
    let cap = |n: u128| n.min(MAX.into());
    let mut threads = [0, 1, 2].map(|i| u128::from(*counts.get(i).unwrap_or(&1)) * unit[i]);
    let mut groups = [0, 1, 2].map(|i| threads[i].div_ceil(group[i]).min(max[i]));
    if linear {
        let total = threads.map(cap).iter().product();
        groups = [cap(total).div_ceil(group[0]).min(max[0]), 1, 1];
        let mut room = cap(groups[0] * group[0]);
        for count in &mut threads {
            *count = room.min(*count);
            room /= (*count).max(1);
        }
    } else {
        threads = [0, 1, 2].map(|i| cap(threads[i].min(groups[i] * group[i])));
    }
    [groups[0], groups[1], groups[2], threads[0], threads[1], threads[2]].map(|n| n as u32)
}

#[test]
fn the_model_gives_known_sizes() {
    let (one, max) = ([1; 3], [100; 3]);
    assert_eq!(model(&[65], one, [64, 1, 1], max, false), [2, 1, 1, 65, 1, 1]);
    assert_eq!(model(&[3, MAX], [8, 8, 1], [8, 8, 1], max, false), [3, 100, 1, 24, 800, 1]);
    assert_eq!(model(&[30, 30, 30], one, [64, 1, 1], max, true), [100, 1, 1, 30, 30, 7]);
}

#[test]
fn indirect_sizes_are_clamped_and_never_wrap() {
    let gpu = volten_tests::gpu();
    // SAFETY: the volten command compiled it.
    let kernel = unsafe { Kernel::from_bytes(volten_shaders::INDIRECT) }.unwrap();
    let all_counts: [&[u32]; 12] = [
        &[0],
        &[1],
        &[64],
        &[65],
        &[MAX],
        &[1 << 26],
        &[100, 0],
        &[0, MAX, MAX],
        &[65_536, 65_536],
        &[30, 30, 30],
        &[5000, 5000, 5000],
        &[MAX, MAX, MAX],
    ];
    let shapes = [([64, 1, 1], false), ([8, 4, 2], false), ([64, 1, 1], true)];
    for (counts, (group, linear)) in all_counts.into_iter().flat_map(|c| shapes.map(|s| (c, s))) {
        for (unit, max) in
            [[1; 3], group].into_iter().flat_map(|u| [(u, [65_535; 3]), (u, [MAX, 9, 2])])
        {
            let (input, mut sizes) =
                (gpu.upload(counts).unwrap(), gpu.upload(&[77u32; 8]).unwrap());
            let args = args! {
                counts: &input, sizes: &mut sizes, per_group: group, max_groups: max, unit: unit,
                axes: counts.len() as u32, linear: u32::from(linear), stride: 4u32,
            };
            gpu.run(&kernel, args.threads(1)).unwrap();
            let [a, b, c, x, y, z] = model(counts, unit, group, max, linear);
            let case = format!("{counts:?} of {unit:?} in {group:?}, {max:?}, linear: {linear}");
            assert_eq!(sizes.read().unwrap(), [a, b, c, 77, x, y, z, 77], "{case}");
        }
    }
}
