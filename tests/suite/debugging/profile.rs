//! Timestamps. No test looks at how long anything took.

use volten::debug::Activity;
use volten::{Fallback, Handle, Plan, Recorder, Result, args};
use volten_tests::{gpu, gpu_with};

use super::labels::AWKWARD;
use crate::runtime::{add, add_in_place};

#[test]
fn every_dispatch_and_transfer_is_timed_in_order_in_plans_too() -> Result<()> {
    let (gpu, add, in_place) =
        (gpu_with(|builder| builder.fallback(Fallback::Staging)), add(), add_in_place());
    let (name, mut data) = (in_place.name().to_owned(), gpu.zeros::<u32>(100)?.with_label("data"));
    let plan = Plan::new(move |p, x: Handle<u32>| {
        let mut copy = x.try_clone()?;
        p.run(&in_place, args! { data: &mut copy, k: 1u32 }).map(|()| copy)
    });
    let mut job = plan.named("bump").job(&gpu);
    job.run(&data)?;

    let profiler = gpu.profiler()?;
    data.write(&[1; 100])?;
    let mut sum = gpu.call::<u32>(&add, args! { x: &data, k: 1u32 })?;
    sum = gpu.repeat(2, sum, |sum| job.run(sum))?.with_label("sum");
    data.slice_mut(..5).fill(0)?;
    assert_eq!(sum.read()?, [4; 100]);

    let profile = profiler.profile()?;
    let seen = profile
        .events()
        .iter()
        .map(|e| (e.activity, e.name.as_deref(), e.plan.as_deref(), e.bytes));
    let replay = [
        (Activity::Copy, None, Some("bump"), 400),
        (Activity::Dispatch, Some(&*name), Some("bump"), 0),
    ];
    let before =
        [(Activity::Upload, Some("data"), None, 400), (Activity::Dispatch, Some("add"), None, 0)];
    let after =
        [(Activity::Fill, Some("data"), None, 20), (Activity::Download, Some("sum"), None, 400)];
    assert_eq!(seen.collect::<Vec<_>>(), [before, replay, replay, after].concat());
    assert!(profile.events()[7].start > profile.events()[0].start);
    let table = profile.to_string();
    let row = table.lines().find(|row| row.ends_with(&name)).unwrap();
    assert_eq!(row.split_whitespace().nth(2), Some("2"), "{table}");

    drop(profiler);
    assert_eq!(job.run(&data)?.read()?[4..6], [1, 2]);
    assert!(gpu.profiler()?.profile()?.events().is_empty());
    Ok(())
}

#[test]
fn profilers_overlap_and_see_the_transfer_queue() -> Result<()> {
    let gpu = gpu_with(|builder| builder.fallback(Fallback::Staging));
    let (host, mut data) = (gpu.host_buffer::<u8>(2 << 20)?, gpu.zeros::<u8>(2 << 20)?);
    let outer = gpu.profiler()?;
    data.write_from_host(&host)?;
    let inner = gpu.profiler()?;
    data.fill(1)?;
    let lanes = |profile: volten::debug::Profile| {
        profile.events().iter().map(|e| e.on_transfer_queue).collect::<Vec<_>>()
    };
    assert_eq!(lanes(outer.profile()?), [true, false]);
    drop(outer);
    data.fill(2)?;
    assert_eq!(lanes(inner.profile()?), [false; 2]);
    data.fill(3)?;
    gpu.flush()?;
    drop(inner);
    assert_eq!(data.slice(..1).read()?, [3]);
    Ok(())
}

#[test]
fn the_trace_is_json_whatever_the_names() -> Result<()> {
    let gpu = gpu();
    let kernel = volten::Kernel::builder().name(AWKWARD).returns::<u32>().wgsl("return 1u;")?;
    let plan = Plan::new(move |p, ()| p.call::<u32>(&kernel, args! {}.threads(1))).named(AWKWARD);
    let profiler = gpu.profiler()?;
    plan.job(&gpu).run(())?;
    let profile = profiler.profile()?;
    assert_eq!(profile.to_string().lines().count(), 2);
    let text = profile.to_trace();
    let trace: serde_json::Value = serde_json::from_str(&text).unwrap();
    let event = &trace["traceEvents"][2];
    assert_eq!([&event["ph"], &event["name"], &event["args"]["plan"]], ["X", AWKWARD, AWKWARD]);
    let nanoseconds = (event["dur"].as_f64().unwrap() * 1e3).round() as u128;
    assert_eq!(nanoseconds, profile.events()[0].duration.as_nanos());
    assert!(!text.contains('<'));
    Ok(())
}
