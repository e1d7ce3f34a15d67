//! Logs, checked mode, profiles and memory reports.

use volten::debug::{Activity, Log, LogValue, Profile, Profiler, StrayAccess, StrayIndex};
use volten::{Error, Feature, Format, Gpu, Kernel, Plan, Recorder, args};

use crate::support::{Outcome, add, gpu, gpu_with};

#[test]
fn kernels_log_in_both_languages() -> Outcome {
    let gpu = gpu_with(Gpu::builder().logging(1))?;
    let builder = Kernel::builder().name("talk").each_mut::<f32>("x");
    let message = "%.1f %u %d %v2u %d";
    for kernel in [
        builder.wgsl(&format!("debugPrintf({message:?}, x, 1u, -2i, vec2u(3, 4), x > 0.0);"))?,
        builder.glsl(&format!("debugPrintfEXT({message:?}, x, 1u, -2, uvec2(3, 4), x > 0.0);"))?,
    ] {
        let mut x = gpu.upload(&[0.5f32])?;
        (0..3).try_for_each(|_| gpu.run(&kernel, args! { x: &mut x }))?;
        let log: Log = gpu.take_log()?;
        assert_eq!((log.records.len(), log.dropped), (1, 2));
        let record = &log.records[0];
        assert_eq!((&*record.kernel, record.thread, &*record.message), ("talk", [0; 3], message));
        use LogValue::{Bool, F32, I32, U32, Vector};
        let values = [F32(0.5), U32(1), I32(-2), Vector(vec![U32(3), U32(4)]), Bool(true)];
        assert_eq!(record.values, values);
        assert!(record.text().starts_with("0.5 1 -2 3,"));
        assert!(log.to_string().contains(&record.text()));
    }
    assert_eq!(gpu.take_log()?, Log::default());
    Ok(())
}

#[test]
fn checked_mode_reports_an_access_out_of_range_once() -> Outcome {
    let gpu = gpu_with(Gpu::builder().checked(true))?;
    let next = Kernel::builder().name("next").input::<u32>("items").returns::<u32>();
    let next = next.wgsl("return items[gid.x + 1u];")?;
    let shifted = gpu.call::<u32>(&next, args! { items: &gpu.upload(&[1u32, 2, 3])? })?;
    let Err(Error::OutOfRange(access)) = shifted.read() else { panic!("it was not reported") };
    let StrayAccess { kernel, binding, index, thread, writes, count, .. } = *access;
    assert_eq!((&*kernel, binding.as_deref()), ("next", Some("items")));
    assert_eq!((thread, writes, count), ([2, 0, 0], false, 1));
    assert!(matches!(index, StrayIndex::Element { index: 3, len: 3, .. }));
    assert_eq!(shifted.read()?, [2, 3, 0]);

    let paint = Kernel::builder().output_image("canvas", Format::R32F);
    let paint = paint.wgsl("textureStore(canvas, vec2i(-1, 5), vec4f());")?;
    gpu.run(&paint, args! { canvas: &mut gpu.image(Format::R32F, [2, 1])? })?;
    let Err(Error::OutOfRange(access)) = gpu.wait() else { panic!("it was not reported") };
    assert!(access.writes);
    assert!(matches!(access.index, StrayIndex::Pixel { at: [-1, 5], size: [2, 1], .. }));
    Ok(())
}

#[test]
fn a_profile_names_kernels_and_plans() -> Outcome {
    let (gpu, add) = (gpu()?, add()?);
    if !gpu.device().has(Feature::Timestamps) {
        assert!(gpu.profiler().is_err());
        return Ok(());
    }
    let (x, mut copy) = (gpu.upload(&[1u32; 4])?, gpu.zeros::<u32>(4)?);
    let plan =
        Plan::new(move |p, x: volten::Handle<u32>| p.call::<u32>(&add, args! { x: &x, k: 1u32 }));
    let profiler: Profiler = gpu.profiler()?;
    gpu.copy(&plan.named("step").job(&gpu).run(&x)?, &mut copy)?;
    let profile: Profile = profiler.profile()?;

    let events = profile.events();
    let dispatch =
        events.iter().find(|it| it.name.as_deref() == Some("add")).ok_or("no dispatch")?;
    let copy = events.iter().rfind(|it| it.activity == Activity::Copy).ok_or("no copy")?;
    assert_eq!((dispatch.activity, dispatch.plan.as_deref()), (Activity::Dispatch, Some("step")));
    assert_eq!((copy.bytes, dispatch.on_transfer_queue, profile.missed()), (16, false, 0));
    assert!(dispatch.start <= copy.start + copy.duration);
    assert!(profile.to_string().contains("add"));
    let trace: serde_json::Value = serde_json::from_str(&profile.to_trace())?;
    assert!(trace.to_string().contains(r#""name":"add""#));
    Ok(())
}

#[test]
fn memory_is_reported_by_label() -> Outcome {
    let gpu = gpu()?;
    let mut buffers = [gpu.zeros::<f32>(1000)?.with_label("weights"), gpu.zeros(1000)?];
    buffers[1].set_label("weights");
    let report = gpu.memory_report();
    let holding = &report.holdings()[0];
    assert_eq!(
        (holding.label.as_deref(), holding.count, holding.bytes),
        (Some("weights"), 2, 8000)
    );
    assert!(report.to_string().contains("weights"));
    Ok(())
}
