//! Which variant of `Error` a mistake gives, and the facts in its fields.

use std::{fmt, io};

use volten::{ArgumentProblem, Error, Format, Kernel, Plan, Sampler, Shader, args};

use crate::support::{Outcome, add, gpu, path};

/// Asserts that a result is an error that fits a pattern.
macro_rules! fails {
    ($result:expr, $pattern:pat $(if $guard:expr)?) => {
        match $result.map(drop) {
            Err($pattern) $(if $guard)? => {}
            other => panic!("{other:?} is not {}", stringify!($pattern)),
        }
    };
}

#[test]
fn a_wrong_argument_is_named_with_its_problem() -> Outcome {
    use ArgumentProblem as Problem;
    let (other, gpu, add) = (gpu()?, gpu()?, add()?);
    let (x, foreign, k) = (&gpu.upload(&[1u32, 2])?, other.upload(&[1u32, 2])?, 1u32);
    for (args, name, expected) in [
        (args! { x, k, y: k }, "y", Problem::Unknown),
        (args! { x }, "k", Problem::Missing),
        (args! { x, k, k }, "k", Problem::Repeated),
        (args! { x: Sampler::NEAREST, k }, "x", Problem::Kind),
        (args! { x, k: 1.0f32 }, "k", Problem::Type),
        (args! { x, k: x }, "k", Problem::Size),
        (args! { x: &foreign, k }, "x", Problem::Foreign),
    ] {
        fails!(
            gpu.call::<u32>(&add, args),
            Error::Argument { kernel, argument, problem, .. }
                if (&*kernel, &*argument, problem) == ("add", name, expected)
        );
    }
    let result = gpu.run(&add, args! { x, k, result: &gpu.zeros::<u32>(2)? });
    fails!(result, Error::Argument { problem: Problem::ReadOnly, .. });
    let twins = Kernel::glsl(
        "uniform A { uint n; } a; uniform B { uint n; } b; buffer Out { uint sum; };
        void main() { sum = a.n + b.n; }",
    )?;
    fails!(gpu.run(&twins, args! { n: k }), Error::Argument { problem: Problem::Ambiguous, .. });
    assert_eq!(gpu.call::<u32>(&add, args! { x, k })?.read()?, [2, 3]);
    Ok(())
}

#[test]
fn sizes_that_do_not_fit_are_errors() -> Outcome {
    let gpu = gpu()?;
    let mut buffer = gpu.zeros::<u32>(3)?;
    fails!(buffer.write(&[1]), Error::Length { expected: 3, found: 1, .. });
    fails!(buffer.as_slice().cast::<u64>(), Error::Cast { bytes: 12, size: 8, .. });
    fails!(gpu.zeros::<()>(1), Error::ZeroSized { .. });
    fails!(gpu.image(Format::R8, [0, 1]), Error::Image { .. });
    let most = gpu.device().limits.max_image_size;
    fails!(
        gpu.image(Format::R8, [most as usize + 1, 1]),
        Error::Limit { needed, allowed, .. } if (needed - 1, allowed) == (most.into(), most.into())
    );
    let sizeless = Kernel::builder().name("none").returns::<u32>().wgsl("return 1u;")?;
    fails!(gpu.call::<u32>(&sizeless, args! {}), Error::Threads { kernel, .. } if kernel == "none");
    Ok(())
}

#[test]
fn a_faulty_kernel_is_an_error() -> Outcome {
    fails!(
        Kernel::builder().name("typo").returns::<u32>().wgsl("let a = 1u;\nreturn b;"),
        Error::Compile { file, line: 2, column: 8, source_line, .. }
            if file == "typo" && source_line == "return b;"
    );
    let twice = Kernel::builder().each::<u32>("x").each::<u32>("x").returns::<u32>();
    fails!(twice.wgsl("return x;"), Error::InvalidKernel { .. });
    let raw = "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Cell { uint value; };
        layout(push_constant) uniform Push { Cell cell; };
        void main() { cell.value = 1u; }";
    fails!(Kernel::glsl(raw), Error::UnsafeKernel { .. });
    let missing = path("missing.wgsl");
    fails!(
        Shader::from_file(&missing).compile(),
        Error::Io { path, error, .. } if path == missing && error.kind() == io::ErrorKind::NotFound
    );
    // SAFETY: no kernel comes of these bytes.
    fails!(unsafe { Kernel::from_bytes(b"not a kernel") }, Error::Damaged { .. });
    Ok(())
}

#[test]
fn a_builders_own_error_comes_back_from_its_job() -> Outcome {
    let gpu = gpu()?;
    let fails = Plan::new(|_, ()| Err::<(), _>(Error::other(fmt::Error)));
    fails!(fails.job(&gpu).run(()), Error::Other { error, .. } if error.is::<fmt::Error>());
    assert!(Error::other("my message").to_string().contains("my message"));
    let panics = Plan::<(), ()>::new(|_, ()| panic!("on purpose")).named("broken");
    fails!(panics.job(&gpu).run(()), Error::Plan { plan, .. } if plan == "broken");
    Ok(())
}
