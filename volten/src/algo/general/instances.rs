//! The instances of the templates that `volten-shaders` holds, so that `sum` and the like need no front end.

use std::path::Path;
use std::{env, fs};

use super::super::counting::SIZES;
use super::super::number::Ordered;
use super::super::select::rows;
use super::bins::{bin_of, count_spans};
use super::fit::{Fit, fitted};
use super::rank::{bits, from_key, is_before, key, lesser};
use super::rows::reduce_spans;
use super::scan::scan_tiles;
use super::select::select_tiles;
use crate::rust::support::templates::{add, mapped, multiply};
use crate::{Element, Gpu, Kernel, Result, closure};

/// Names the folder to which `cargo xtask shaders` has them written.
const OUTPUT: &str = "VOLTEN_WRITE_INSTANCES";

type Named = Vec<(String, Kernel)>;

fn sums<T: Element>(gpu: &Gpu, ty: &str, fit: Fit) -> Result<Named> {
    let (x, mut y) = (&gpu.zeros::<T>(1)?, gpu.zeros::<T>(1)?);
    let (op, same) = (closure!(|a: T, b: T| add(a, b)), closure!(|total: T| total));
    let squares = mapped(x, closure!(|a: T| multiply(a, a)));
    let products = mapped((x, x), closure!(|(a, b): (T, T)| multiply(a, b)));
    Ok(vec![
        (
            format!("sum_{ty}"),
            fitted!(fit::<T>, reduce_spans::<T, T>::kernel(x, op, same, &mut y))?,
        ),
        (
            format!("sum_squares_{ty}"),
            fitted!(fit::<T>, reduce_spans::<T, T>::kernel(squares, op, same, &mut y))?,
        ),
        (
            format!("dot_{ty}"),
            fitted!(fit::<T>, reduce_spans::<T, T>::kernel(products, op, same, &mut y))?,
        ),
        (format!("scan_{ty}"), fitted!(fit::<T>, scan_tiles::<T>::kernel(x, op, &mut y))?),
    ])
}

fn extremes<B: Ordered>(gpu: &Gpu, ty: &str, fit: Fit) -> Result<Named> {
    let (x, mut y, mut place, ranking) =
        (&gpu.zeros::<B>(1)?, gpu.zeros::<B>(1)?, gpu.zeros::<u32>(1)?, [0u32; 4]);
    let keys = mapped(x, closure!(|item: B| key(item, ranking, item)));
    let (least, number) = (
        closure!(|a: B, b: B| if is_before(bits(b), bits(a)) { b } else { a }),
        closure!(|key: B| from_key(key, ranking)),
    );
    let pairs =
        mapped((x, 0..1), closure!(|(item, index): (B, u32)| (key(item, ranking, item), index)));
    let (first, index) =
        (closure!(|a, b| lesser::<B>(a, b)), closure!(|(_, index): (B, u32)| index));
    Ok(vec![
        (
            format!("extreme_{ty}"),
            fitted!(fit::<B>, reduce_spans::<B, B>::kernel(keys, least, number, &mut y))?,
        ),
        (
            format!("arg_extreme_{ty}"),
            fitted!(
                fit::<(B, u32)>,
                reduce_spans::<(B, u32), u32>::kernel(pairs, first, index, &mut place)
            )?,
        ),
    ])
}

fn picks<const BYTES: bool>(gpu: &Gpu, ty: &str, fit: Fit) -> Result<Named> {
    let (x, mut y) = (&gpu.zeros::<u32>(1)?, gpu.zeros::<u32>(1)?);
    let wide = match fit.is_tuned {
        true => select_tiles::<BYTES, true, true, { rows(true, true) }>::kernel(x, x, &mut y),
        false => select_tiles::<BYTES, true, false, { rows(false, true) }>::kernel(x, x, &mut y),
    };
    let words = match fit.is_tuned {
        true => select_tiles::<BYTES, false, true, { rows(true, false) }>::kernel(x, x, &mut y),
        false => select_tiles::<BYTES, false, false, { rows(false, false) }>::kernel(x, x, &mut y),
    };
    Ok(vec![(format!("select_{ty}"), words?), (format!("select_wide_{ty}"), wide?)])
}

fn histogram(gpu: &Gpu, fit: Fit) -> Result<Named> {
    let (x, binning, ranking) = (&gpu.zeros::<u32>(1)?, [0u32; 6], [0u32; 4]);
    let bins = mapped(x, closure!(|item: u32| bin_of(item, binning, ranking)));
    let kernel = match fit.is_tuned {
        true => count_spans::<{ SIZES[0].0 }, { SIZES[0].1 }>::kernel(bins),
        false => count_spans::<{ SIZES[1].0 }, { SIZES[1].1 }>::kernel(bins),
    };
    Ok(vec![("histogram".into(), kernel?)])
}

#[test]
fn the_committed_instances_are_those_of_the_templates() -> Result<(), Box<dyn std::error::Error>> {
    let (gpu, mut all) = (&Gpu::new()?, Vec::new());
    for (is_tuned, suffix) in [(true, ""), (false, "_portable")] {
        let fit = Fit { is_tuned, threads: 0, items: 0 };
        let families = [
            sums::<u32>(gpu, "u32", fit)?,
            sums::<f32>(gpu, "f32", fit)?,
            sums::<u64>(gpu, "u64", fit)?,
            sums::<f64>(gpu, "f64", fit)?,
            extremes::<u32>(gpu, "u32", fit)?,
            extremes::<u64>(gpu, "u64", fit)?,
            picks::<false>(gpu, "u32", fit)?,
            picks::<true>(gpu, "u8", fit)?,
            histogram(gpu, fit)?,
        ];
        all.extend(
            families.into_iter().flatten().map(|(name, it)| (format!("{name}{suffix}"), it)),
        );
    }
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shaders/compiled/instances");
    for (name, kernel) in all {
        let (file, bytes) = (format!("{name}.kernel"), kernel.renamed(&name).to_bytes());
        match env::var_os(OUTPUT) {
            Some(folder) => fs::write(Path::new(&folder).join(file), bytes)?,
            None => assert!(
                fs::read(committed.join(file))? == bytes,
                "`{name}` has changed; run `cargo xtask shaders`"
            ),
        }
    }
    Ok(())
}
