//! Programs that must not compile.

#[test]
fn the_borrow_checker_refuses_stale_and_aliased_buffers() {
    trybuild::TestCases::new().compile_fail("compile_fail/*.rs");
}
