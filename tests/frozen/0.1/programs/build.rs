//! `volten::build::Build`, called from a program.

use std::fs;

use volten::build::{Build, Report, SpirvVal, describe};
use volten::{Error, Kernel, args};

use crate::support::{Outcome, add, gpu, path};

#[test]
fn a_build_compiles_what_has_changed_and_reports_it() -> Outcome {
    let out = tempfile::tempdir()?;
    let (source, include) = (path("shaders/nested/count-up.wgsl"), path("shaders/_include"));
    let base = Build::default().out_dir(out.path()).spirv_val(SpirvVal::Off);
    let build = base.clone().source(&source).include_dir(&include).define("BIAS", 5);
    assert!(matches!(build.check(), Err(Error::Build { .. })));

    let mut report: Report = build.compile()?;
    report.compiled.sort();
    assert_eq!(report.compiled, ["count_up_flat", "count_up_plain", "count_up_wide"]);
    assert!(report.inputs.iter().any(|input| input.ends_with("bias.wgsl")));
    assert!(out.path().join("kernels.rs").exists());
    build.check()?;
    assert_eq!(build.clone().spirv_val(SpirvVal::default()).compile()?.unchanged.len(), 3);
    assert_eq!(build.force(true).compile()?.compiled.len(), 3);

    let gpu = gpu()?;
    // SAFETY: the build saved it.
    let plain =
        unsafe { Kernel::from_bytes(&fs::read(out.path().join("count_up_plain.kernel"))?) }?;
    let mut data = gpu.zeros::<u32>(4)?;
    gpu.run(&plain, args! { data: &mut data })?;
    assert_eq!(data.read()?, [5, 6, 7, 8]);

    let removed = base.source(path("shaders/self.wgsl")).rust(false).compile()?.removed;
    assert!(removed.iter().any(|file| file.ends_with("count_up_plain.kernel")));
    assert!(!out.path().join("kernels.rs").exists());
    Ok(())
}

#[test]
fn an_unchecked_variant_needs_consent() -> Outcome {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("idle.comp");
    fs::write(&source, "#version 450\n// volten: variant raw unsafe:unchecked\nvoid main() {}")?;
    let build = Build::new().source(source).out_dir(folder.path().join("out"));
    assert!(build.compile().is_err());
    // SAFETY: the shader touches no memory.
    assert_eq!(unsafe { build.allow_unchecked() }.compile()?.compiled, ["idle_raw"]);
    Ok(())
}

#[test]
fn a_description_names_the_kernel() -> Outcome {
    assert!(describe(&add()?).contains("add"));
    Ok(())
}
