//! Types that cannot be elements do not compile.

#[test]
fn the_derive_says_what_it_cannot_take() {
    trybuild::TestCases::new().compile_fail("suite/builder/refused/*.rs");
}
