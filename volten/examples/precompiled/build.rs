fn main() {
    volten::build::Build::new().source("shaders").build_script();
}
