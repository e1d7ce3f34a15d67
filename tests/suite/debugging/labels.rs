//! Labels in reports, errors, explanations and Vulkan objects.

use volten::{Format, Handle, Plan, Recorder, Result, args};
use volten_tests::{gpu, gpu_with};

use crate::runtime::{add, add_in_place};

pub(super) const AWKWARD: &str = "a\"]; \\N <b>&lt;\n\0\u{1b}[2J é";

#[test]
fn the_memory_report_lists_what_lives_by_label() -> Result<()> {
    let (gpu, add) = (gpu(), add_in_place());
    let weights =
        [gpu.zeros::<u32>(100)?.with_label("weights"), gpu.zeros(50)?.with_label("weights")];
    let _image = gpu.image(Format::R8, [9, 9])?.with_label(AWKWARD);
    drop(gpu.zeros::<u8>(3)?.with_label("gone"));
    gpu.wait()?;
    let _heir = gpu.zeros::<u8>(3)?;
    let plan = Plan::new(move |p, x: Handle<u32>| {
        let mut copy = x.try_clone()?;
        p.run(&add, args! { data: &mut copy, k: 1u32 })?;
        Ok(copy.slice(..1).to_buffer()?.with_label("first"))
    });
    let mut job = plan.named("pick").job(&gpu);
    let _first = job.run(&weights[1])?;

    let report = gpu.memory_report();
    let rows: Vec<_> =
        report.holdings().iter().map(|it| (it.label.as_deref(), it.count, it.bytes)).collect();
    let temporaries = (Some("temporaries of `pick`"), 1, 200);
    assert_eq!(
        rows,
        [
            (Some("weights"), 2, 600),
            temporaries,
            (Some(AWKWARD), 1, 81),
            (Some("first"), 1, 4),
            (None, 1, 3)
        ]
    );
    assert_eq!((gpu.stats().bytes_in_use, report.to_string().lines().count()), (888, 6));
    Ok(())
}

#[test]
fn errors_give_the_label() -> Result<()> {
    let gpu = gpu_with(|builder| builder.memory_budget(1 << 20));
    let mut weights = gpu.zeros::<f32>(4)?.with_label("weights");
    let plan = Plan::new(|_, mut x: Handle<f32>| x.fill(0.0));
    for result in [
        gpu.run(&add_in_place(), args! { data: &weights, k: 1u32 }),
        gpu.call::<u32>(&add(), args! { x: weights.slice(1..), k: 1u32 }).map(drop),
        weights.write(&[0.0]),
        weights.read_into(&mut []),
        plan.job(&gpu).run(&weights),
        gpu.zeros::<u8>(1 << 20).map(drop),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains("\"weights\""), "{message}");
    }
    Ok(())
}

#[test]
fn the_validation_layer_knows_objects_by_their_labels() -> Result<()> {
    let (gpu, messages) = gpu().split();
    let (source, mut data) = (gpu.zeros::<u32>(4)?, gpu.zeros(4)?.with_label("the\0ledger"));
    gpu.wait()?;
    // SAFETY: no result is trusted, and no address depends on one.
    unsafe { gpu.faults().drop_barriers() };
    (0..2).try_for_each(|_| gpu.copy(&source, &mut data))?;
    gpu.wait()?;
    let messages = messages.take();
    assert!(messages.iter().any(|message| message.contains("the ledger")), "{messages:?}");
    Ok(())
}

#[test]
fn labels_are_plain_text_in_dot() -> Result<()> {
    let gpu = gpu();
    let dot = |label: &'static str| {
        let plan = Plan::new(move |_, x: Handle<u32>| {
            Ok(x.with_label(label).try_clone()?.with_label(label))
        });
        plan.named(label).job(&gpu).explain(&gpu.zeros(1)?).map(|explanation| explanation.to_dot())
    };
    /// What stands outside the quoted strings.
    fn skeleton(dot: &str) -> String {
        let unescaped = dot.replace("\\\\", "").replace("\\\"", "");
        unescaped.split('"').step_by(2).collect()
    }
    let awkward = dot(AWKWARD)?;
    assert_eq!(skeleton(&awkward), skeleton(&dot("plain")?));
    assert!(awkward.contains(r#"a\"]; \\N <b>&amp;lt;\\n"#), "{awkward}");
    Ok(())
}
