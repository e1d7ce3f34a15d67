//! Checked mode and logging.

use volten::rust::{Grid, Thread};
use volten::{Buffer, Error, Handle, Kernel, Plan, Recorder, Result, args, closure};
use volten_tests::{TestGpu, gpu, gpu_with};

fn checked() -> TestGpu {
    gpu_with(|builder| builder.checked(true))
}

/// The file and the line that ends in `// fault {number}`.
fn position(number: u32) -> String {
    let is_it = |line: &str| line.ends_with(&format!("// fault {number}"));
    format!("{}:{}", file!(), include_str!("checked.rs").lines().position(is_it).unwrap() + 1)
}

#[volten::function]
fn share(total: i32, parts: i32) -> i32 {
    total / parts // fault 1
}

#[volten::kernel]
fn faulty(#[each] fault: u32, zero: i32, table: &[i32], grid: &Grid<i32>) -> i32 {
    let (far, local) = (zero as usize + 5, [zero, 1, 2]);
    let value = match fault {
        1 => share(7, zero),
        2 => 7 % zero,                                  // fault 2
        3 => (i32::MIN + zero) / (zero - 1),            // fault 3
        4 => table[1..][far],                           // fault 4
        5 => table[..far].len() as i32,                 // fault 5
        6 => grid[[2, 0]],                              // fault 6
        7 => *table.get(far).unwrap(),                  // fault 7
        8 => unreachable!("{zero} and {:.1}", 0.26f32), // fault 8
        9 => 3.clamp(1, zero),                          // fault 9
        10 => table[far],                               // fault 10
        11 => local[far],                               // fault 11
        _ => 1,
    };
    assert!(fault != 12); // fault 12
    assert_eq!(fault % 13 + u32::from(fault == 0), fault.max(1)); // fault 13
    value + 100
}

fn run(gpu: &volten::Gpu, fault: u32) -> Buffer<i32> {
    let table = gpu.upload(&[1, 2, 3, 4]).unwrap().with_shape([2, 2]).unwrap();
    faulty::call(gpu, &gpu.upload(&[0, fault]).unwrap(), 0, &table, &table).unwrap()
}

#[test]
fn what_would_panic_is_reported_with_its_line_and_has_a_defined_result() {
    let (checked, plain) = (checked(), gpu());
    let cases = [
        (1, "attempt to divide by zero", 107),
        (2, "attempt to calculate the remainder with a divisor of zero", 100),
        (3, "attempt to divide with overflow", i32::MIN + 100),
        (4, "index out of bounds: the len is 3 but the index is 5", 100),
        (5, "the range 0..5 is out of bounds for a slice of length 4", 104),
        (6, "index out of bounds: the grid is 2×2 but the index is [2, 0]", 100),
        (7, "called `Option::unwrap()` on a `None` value", 0),
        (8, "internal error: entered unreachable code: 0 and 0.3", 0),
        (9, "assertion failed: min <= max", 100),
        (12, "assertion failed: fault != 12", 101),
        (13, "assertion `left == right` failed: left: 0, right: 13", 101),
    ];
    assert_eq!(run(&checked, 0).read().unwrap(), [101, 101]);
    for (fault, text, result) in cases {
        let found = run(&checked, fault);
        let error = found.read().unwrap_err();
        let Error::Panic { kernel, thread, position: at, message, .. } = &error else {
            panic!("{error}")
        };
        assert_eq!((&**kernel, *thread, &**message), ("faulty", [1, 0, 0], text));
        assert_eq!(**at, position(fault));
        assert_eq!(found.read().unwrap(), [101, result], "after fault {fault}");
        assert_eq!(run(&plain, fault).read().unwrap(), [101, result], "after fault {fault}");
    }
    for (fault, result) in [(10, 100), (11, 102)] {
        let found = run(&checked, fault);
        let error = found.read().unwrap_err();
        let Error::OutOfRange(access) = &error else { panic!("{error}") };
        assert_eq!(access.position, Some(position(fault)));
        assert!(error.to_string().contains(&position(fault)), "{error}");
        assert_eq!(found.read().unwrap(), [101, result]);
    }
}

#[test]
fn saved_and_fused_kernels_keep_their_lines() -> Result<()> {
    #[volten::kernel]
    fn divide(#[each] x: i32) -> i32 {
        share(60, x)
    }

    let gpu = checked();
    // SAFETY: the bytes are a kernel's.
    let saved = unsafe { Kernel::from_bytes(&divide::kernel()?.to_bytes()) }?;
    let plan = Plan::new(move |p, x: Handle<i32>| {
        p.call::<i32>(&saved, args! { x: &p.map(&x, closure!(|x| x - 1))? })
    });
    let (mut job, x) = (plan.job(&gpu), gpu.upload(&[3, 4, 1])?);
    assert_eq!(job.explain(&x)?.dispatches(), 1);
    let error = job.run(&x)?.read().unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("`divide`, thread [2, 0, 0], at {}", position(1))),
        "{error}"
    );
    Ok(())
}

#[test]
fn println_logs_what_it_prints_on_the_cpu() -> Result<()> {
    macro_rules! formats {
        ($x:ident, $n:ident: $(($($format:tt)*),)*) => {
            #[volten::kernel]
            fn print(_thread: Thread, $x: f32, $n: i32) {
                $(println!($($format)*);)*
            }

            fn on_cpu($x: f32, $n: i32) -> Vec<String> {
                vec![$(format!($($format)*)),*]
            }
        };
    }

    formats! { x, n:
        ("plain {{text}} with 100% and \"quotes\""),
        ("{} {:?} {:.2} {:8.3} {:<8.1}| {:+} {:e}", x, x, x, x, x, x, x),
        ("{0} {0:5} {0:05} {0:#x} {0:X} {0:#b} {0:o} {0:*^7}", n),
        ("{1} {0} {name} {1}", n, x, name = n > 0),
        ("{:?} {:?}", [x, 2.0 * x], (n, true)),
    }

    let gpu = gpu_with(|builder| builder.logging(100));
    for (x, n) in [(1.0, 255), (-0.125, -3), (1e20, 0), (f32::INFINITY, i32::MIN)] {
        print::run(&*gpu, 1, x, n)?;
        let lines: Vec<_> = gpu.take_log()?.records.iter().map(|it| it.text()).collect();
        assert_eq!(lines, on_cpu(x, n));
    }
    let k = 4;
    gpu.generate(
        1,
        closure!(|at| {
            println!("{at} of {k}");
            0u32
        }),
    )?;
    assert_eq!(gpu.take_log()?.records[0].text(), "0 of 4");
    Ok(())
}
