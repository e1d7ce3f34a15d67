//! Specialises the product kernels, once in a process for each set of constants.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::super::grid::THREADS;
use super::method::Method;
use super::product::Problem;
use crate::{Kernel, MatrixElement, Result, Shader};

type Constants = Vec<(&'static str, usize)>;

/// By the kernel's name, its types and its constants.
static KERNELS: Mutex<BTreeMap<([&str; 3], Constants), Kernel>> = Mutex::new(BTreeMap::new());

/// The kernel for `method`, which is among [`Method::all`] for this problem. `is_in_quads` describes the
/// buffer that the kernel itself writes to.
pub(super) fn multiplying(method: Method, problem: &Problem, is_in_quads: bool) -> Result<Kernel> {
    let (spirv, name, mut constants) = method.source(problem);
    let names = [
        ["A_BYTES", "A_IS_BFLOAT", "A_ALONG_K", "A_ALIGNMENT"],
        ["B_BYTES", "B_IS_BFLOAT", "B_ALONG_K", "B_ALIGNMENT"],
    ];
    for (names, factor) in names.into_iter().zip(problem.factors) {
        let is_bfloat = factor.format.cooperative.is_some_and(|it| it.0 == MatrixElement::Bf16);
        let values =
            [factor.format.bytes, is_bfloat.into(), factor.is_along_k.into(), factor.alignment];
        constants.extend(names.into_iter().zip(values));
    }
    constants.push(("C_IN_QUADS", is_in_quads.into()));
    specialised(spirv, name, problem, constants)
}

/// The kernel that adds up the parts of a sum, with workgroups of [`THREADS`].
pub(super) fn adding(problem: &Problem) -> Result<Kernel> {
    let constants = vec![("THREADS", THREADS), ("C_IN_QUADS", problem.is_in_quads.into())];
    specialised(problem.factors[0].format.sum.add, "matmul_add", problem, constants)
}

fn specialised(
    spirv: &[u8],
    name: &'static str,
    problem: &Problem,
    constants: Constants,
) -> Result<Kernel> {
    let [a, b] = problem.factors.map(|it| it.format.name);
    let key = ([name, a, b], constants);
    if let Some(kernel) = KERNELS.lock().get(&key) {
        return Ok(kernel.clone());
    }
    let words: Vec<_> = spirv.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    // SAFETY: volten's own build made this code. Each source says why it needs no guards with the
    // constants that `Method` sets, and that it stores each element of `c` once.
    let kernel = unsafe {
        let shader = Shader::spirv(words).name(name).unchecked();
        let shader =
            key.1.iter().fold(shader, |shader, &(name, value)| shader.constant(name, value as u32));
        // They rely on what a read past the end returns.
        shader.compile()?.allow_out_of_range().with_store_hook("c")?
    };
    Ok(KERNELS.lock().entry(key).or_insert(kernel).clone())
}
