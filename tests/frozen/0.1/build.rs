//! Compiles `shaders/` as the `volten` command did for `compiled/`.

fn main() {
    let build = volten::build::Build::new().source("shaders").include_dir("shaders/_include");
    build.define("BIAS", 100).build_script();
}
