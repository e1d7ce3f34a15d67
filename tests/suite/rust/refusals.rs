//! What no device can run, and only lowering can find. `tests/compile_fail` has the rest.

use volten::{Error, Kernel};

#[track_caller]
fn assert_refused(kernel: volten::Result<Kernel>, tag: &str, words: &str) {
    let error = kernel.unwrap_err();
    let Error::Compile { file, line, message, .. } = &error else { panic!("{error}") };
    let source = include_str!("refusals.rs").lines().nth(*line as usize - 1).unwrap();
    assert!(file == file!() && source.ends_with(&format!("// {tag}")), "{error}");
    assert!(message.contains(words), "{error}");
}

#[volten::function]
fn is_even(x: u32) -> bool {
    x == 0 || is_odd(x - 1)
}

#[volten::function]
fn is_odd(x: u32) -> bool {
    x != 0 && is_even(x - 1) // mutual
}

#[test]
fn mutual_recursion_is_refused() {
    #[volten::kernel]
    fn parity(#[each] x: u32) -> u32 {
        is_even(x).into()
    }

    assert_refused(parity::kernel(), "mutual", "`is_even` calls itself");
}

#[test]
fn an_operator_with_no_mark_is_refused() {
    #[derive(Clone, Copy)]
    struct Loose(u32);

    impl PartialEq for Loose {
        fn eq(&self, other: &Self) -> bool {
            self.0 / 10 == other.0 / 10
        }
    }

    impl std::ops::Add for Loose {
        type Output = u32;

        fn add(self, other: Self) -> u32 {
            self.0.max(other.0)
        }
    }

    #[volten::kernel]
    fn equal(#[each] x: u32) -> u32 {
        (Some(Loose(x)) == Some(Loose(1))).into() // equal
    }

    #[volten::kernel]
    fn sum(#[each] x: u32) -> u32 {
        Loose(x) + Loose(1) // sum
    }

    assert_refused(equal::kernel(), "equal", "no `PartialEq` for this type");
    assert_refused(sum::kernel(), "sum", "no `Add` for this type");
}

#[test]
fn a_usize_past_32_bits_is_refused() {
    const FAR: usize = 1 << 40;

    #[volten::kernel]
    fn literal(#[each] x: u32) -> u32 {
        (x as usize % 5_000_000_000) as u32 // literal
    }

    #[volten::kernel]
    fn constant(#[each] x: u32) -> u32 {
        (x as usize % FAR) as u32 // constant
    }

    assert_refused(literal::kernel(), "literal", "`usize` has 32 bits");
    assert_refused(constant::kernel(), "constant", "`usize` has 32 bits");
}

#[test]
fn an_iterator_in_a_variable_that_changes_is_refused() {
    #[volten::kernel]
    fn chosen(#[each] x: u32) -> u32 {
        let steps = if x > 1 { (0..x).rev() } else { (x..9).rev() }; // chosen
        steps.sum()
    }

    assert_refused(chosen::kernel(), "chosen", "cannot keep an iterator");
}

#[test]
fn a_product_of_matrices_is_refused_and_not_taken_number_by_number() {
    #[volten::kernel]
    fn chain(#[each] x: [glam::Mat2; 2]) -> glam::Mat2 {
        x.into_iter().product() // chain
    }

    assert_refused(chain::kernel(), "chain", "Mat2");
}

#[test]
fn a_huge_local_array_is_over_a_limit() {
    #[volten::kernel]
    fn hoard(#[each] x: u32) -> u32 {
        let mut all = [x; 100_000];
        all[x as usize] = 1;
        all[7]
    }

    assert!(matches!(hoard::kernel(), Err(Error::Limit { .. })));
}

#[test]
fn unrolling_needs_a_known_count_that_is_not_huge() {
    #[volten::kernel]
    fn unknown(count: usize, #[each] x: &mut u32) {
        volten::rust::unroll(count, |_| *x *= 3); // unknown
    }

    #[volten::kernel]
    fn known(#[constant] count: usize, #[each] x: &mut u32) {
        volten::rust::unroll(count, |_| *x *= 3);
    }

    assert_refused(unknown::kernel(), "unknown", "make it a `#[constant]`");
    assert!(matches!(known::kernel(1 << 30), Err(Error::Limit { .. })));
}
