//! What `volten compile` makes, when it makes it again, and what it refuses.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use super::{ADD_ONE, Project, assert_mentions};

const COMPILE: &str = "compile src --out out";
const CHECK: &str = "compile src --out out --check";
const ADD_STEP: &str = "
#include \"step.wgsl\"
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) { data[gid.x] += STEP; }
";

/// The kernels that a run compiles.
#[track_caller]
fn compiled(project: &Project, args: &str) -> Vec<String> {
    let report = project.ok(args);
    report.lines().filter_map(|line| line.strip_prefix("compiled ")).map(Into::into).collect()
}

fn names(project: &Project) -> Vec<String> {
    project.output().into_iter().map(|(name, _)| name).collect()
}

/// Two kernels, of which `b` has an include.
fn built() -> Project {
    let step = ("src/step.wgsl", "const STEP = 1u;\n");
    let project = Project::new(&[("src/a.wgsl", ADD_ONE), ("src/b.wgsl", ADD_STEP), step]);
    assert_eq!(compiled(&project, COMPILE), ["a", "b"]);
    project
}

#[test]
fn a_folder_gives_a_kernel_for_each_whole_shader() {
    let project = Project::new(&[
        ("src/gaussianBlur.wgsl", ADD_ONE),
        ("src/fft/radix-2.wgsl", ADD_ONE),
        ("src/common.wgsl", "// Include this in a @compute shader.\nconst PI = 3.14;"),
        ("src/common.glsl", "void main() {}"),
        ("src/_template.wgsl", ADD_ONE),
        ("src/.backup/old.wgsl", ADD_ONE),
        ("src/notes.txt", ADD_ONE),
    ]);
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", project.path("src/fft/back")).unwrap();
    project.ok(COMPILE);
    let expected = ["fft_radix_2.kernel", "gaussian_blur.kernel", "kernels.lock", "kernels.rs"];
    assert_eq!(names(&project), expected);
}

#[test]
fn an_edited_include_is_noticed_though_its_time_and_size_are_not() {
    let project = built();
    let (path, before) = (project.path("src/step.wgsl"), project.read("out/b.kernel"));
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    project.write("src/step.wgsl", "const STEP = 2u;\n");
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();

    project.fails(CHECK, &["out of date", "`b`", "b.wgsl"]);
    assert_eq!(compiled(&project, COMPILE), ["b"]);
    assert_ne!(project.read("out/b.kernel"), before);
    project.ok(CHECK);
}

#[test]
fn times_line_ends_and_the_place_of_the_project_change_nothing() {
    let project = built();
    let moved = Project::new(&[]);
    for file in ["src/a.wgsl", "src/b.wgsl", "src/step.wgsl", "out/kernels.rs", "out/kernels.lock"]
    {
        moved.write(file, String::from_utf8(project.read(file)).unwrap().replace('\n', "\r\n"));
    }
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000);
    for file in ["out/a.kernel", "out/b.kernel"] {
        moved.write(file, project.read(file));
        File::options().write(true).open(moved.path(file)).unwrap().set_modified(long_ago).unwrap();
    }
    moved.ok(CHECK);
    assert!(compiled(&moved, COMPILE).is_empty());
    assert_eq!(fs::metadata(moved.path("out/a.kernel")).unwrap().modified().unwrap(), long_ago);
}

#[test]
fn options_and_an_include_that_hides_another_count_as_changes() {
    let project = Project::new(&[("src/b.wgsl", ADD_STEP), ("lib/step.wgsl", "const STEP = N;")]);
    assert_eq!(compiled(&project, "compile src -o out -I lib -D N=1u"), ["b"]);
    assert!(compiled(&project, "compile src -o out -I lib -D N=1u").is_empty());
    assert_eq!(compiled(&project, "compile src -o out -I lib -D N=2u"), ["b"]);
    project.write("src/step.wgsl", "const STEP = 7u;");
    assert_eq!(compiled(&project, "compile src -o out -I lib -D N=2u"), ["b"]);
    assert_eq!(compiled(&project, "compile src -o out -I lib -D N=2u --force"), ["b"]);
}

#[test]
fn damaged_output_fails_the_check_and_is_made_again() {
    let project = built();
    let good = project.output();
    let damages: [&dyn Fn(); 5] = [
        &|| project.write("out/a.kernel", project.read("out/b.kernel")),
        &|| project.write("out/a.kernel", &project.read("out/a.kernel")[..40]),
        &|| fs::remove_file(project.path("out/b.kernel")).unwrap(),
        &|| project.write("out/kernels.rs", &project.read("out/kernels.rs")[..200]),
        &|| fs::remove_file(project.path("out/kernels.lock")).unwrap(),
    ];
    for damage in damages {
        damage();
        project.fails(CHECK, &["out of date"]);
        project.ok(COMPILE);
        assert!(project.output() == good);
    }
}

#[test]
fn only_its_own_stale_files_are_removed() {
    let project = built();
    project.write("out/mine.kernel", "not volten's");
    project.write("src/c.wgsl", ADD_ONE);
    project.ok(COMPILE);
    project.write("out/c.kernel", "no longer volten's");
    fs::remove_file(project.path("src/b.wgsl")).unwrap();
    fs::remove_file(project.path("src/c.wgsl")).unwrap();

    project.fails(CHECK, &["b.kernel"]);
    assert_mentions(&project.ok("compile src --out out --no-rust"), &["removed", "b.kernel"]);
    assert_eq!(names(&project), ["a.kernel", "c.kernel", "kernels.lock", "mine.kernel"]);
}

#[test]
fn a_file_of_the_users_is_replaced_only_by_force() {
    for file in ["out/kernels.rs", "out/a.kernel"] {
        let project = Project::new(&[("src/a.wgsl", ADD_ONE), (file, "precious")]);
        project.fails(COMPILE, &[&file[4..], "in the way"]);
        project.ok("compile src --out out --force");
        project.ok(CHECK);
    }
}

#[test]
fn variants_set_macros_constants_and_entry_points() {
    let source = "
        // volten::Kernel is no directive.
        // volten: variant wide T=f32 const:width=128 entry:clear
        // volten: variant 2 entry:count FLAG
        override width = 32u;
        @group(0) @binding(0) var<storage, read_write> data: array<T>;
        @compute @workgroup_size(width) fn clear() { data[0] = T(0); }
        #ifdef FLAG
        @compute @workgroup_size(width, 2) fn count() { data[0] = T(FLAG); }
        #endif";
    let project = Project::new(&[("src/k.wgsl", source)]);
    assert_eq!(compiled(&project, "compile src -o out -D T=i32"), ["k_2", "k_wide"]);
    assert_mentions(&project.ok("inspect out/k_wide.kernel"), &["128 x 1 x 1", "[f32]"]);
    assert_mentions(&project.ok("inspect out/k_2.kernel"), &["32 x 2 x 1", "[i32]"]);
}

#[test]
fn a_fault_is_shown_at_its_line_and_changes_no_output() {
    let project = built();
    project.write("src/a.wgsl", ADD_ONE.replace("1u", "2u"));
    project.write("src/step.wgsl", "\nconst STEP = nonsense;");
    project.fails(COMPILE, &["step.wgsl:2:14", "nonsense"]);

    for (directives, words) in [
        ("// volten: varient x", ["k.wgsl:1", "variant NAME"]),
        ("// volten: variant T=f32", ["k.wgsl:1", "variant NAME"]),
        ("// volten: variant x const:n=many", ["k.wgsl:1", "`const:n=many` is no setting"]),
        ("// volten: variant x\n// volten: variant x", ["k.wgsl:2", "already"]),
        ("// volten: variant x\n// volten: variant y data=1", ["k.wgsl:3", "(in `k_y`)"]),
    ] {
        Project::new(&[("src/k.wgsl", &(directives.to_owned() + ADD_ONE))]).fails(COMPILE, &words);
    }
}

#[test]
fn what_cannot_be_found_or_named_is_an_error() {
    let project =
        Project::new(&[("src/a_1.wgsl", ADD_ONE), ("src/a1.wgsl", ADD_ONE), ("docs/a", "")]);
    project.fails(COMPILE, &["a_1.wgsl", "a1.wgsl", "collide"]);
    project.fails("compile docs -o out", &["docs has no shader"]);
    project.fails("compile docs/a -o out", &[".wgsl"]);
    project.fails("compile shadres -o out", &["shadres", "os error 2"]);
    project.fails("compile src/a1.wgsl -I nowhere -o out", &["nowhere"]);
    project.fails("compile src/a1.wgsl -o docs/a", &["docs/a"]);
    Project::new(&[("src/größe.wgsl", ADD_ONE)]).fails(COMPILE, &["größe.wgsl", "ASCII"]);
}

#[cfg(unix)]
#[test]
fn spirv_val_has_the_last_word_if_it_is_there() {
    use std::os::unix::fs::PermissionsExt;

    let project =
        Project::new(&[("src/a.wgsl", ADD_ONE), ("bin/spirv-val", "#!/bin/sh\necho no; exit 1")]);
    fs::set_permissions(project.path("bin/spirv-val"), PermissionsExt::from_mode(0o755)).unwrap();
    for (path, option, complaint) in [
        ("bin", "", "spirv-val rejects `a`: no"),
        ("bin", "--no-spirv-val", ""),
        ("src", "--force", ""),
        ("src", "--require-spirv-val", "install SPIRV-Tools"),
    ] {
        let mut command = project.command(&format!("{COMPILE} {option}"));
        let output = command.env("PATH", project.path(path)).output().unwrap();
        assert_eq!(output.status.success(), complaint.is_empty(), "{path} {option}");
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &[complaint]);
    }
    project.ok("compile src --out out --require-spirv-val");
}

#[test]
fn glsl_is_compiled_or_its_feature_is_named() {
    let source = "#version 450\nlayout(local_size_x = 8) in;\nvoid main() {}";
    let project = Project::new(&[("src/a.comp", source), ("src/b.comp.glsl", source)]);
    if cfg!(feature = "glsl") {
        assert_eq!(compiled(&project, COMPILE), ["a", "b"]);
    } else {
        project.fails(COMPILE, &["`glsl`"]);
    }
}

#[test]
fn rust_types_that_would_share_a_name_are_an_error() {
    let source = "
        struct Cell { value: u32 }
        @group(0) @binding(0) var<storage, read_write> cells: array<Cell>;
        @compute @workgroup_size(1) fn main() { cells[0].value = 1u; }";
    // `Cell` is taken by the kernel `cell`, and the way round that by the kernel `cell_cell`.
    let project = Project::new(&[("src/cell.wgsl", source), ("src/cell_cell.wgsl", ADD_ONE)]);
    project.fails(COMPILE, &["`CellCell`", "rename"]);
    project.ok("compile src --out out --no-rust");
}

#[test]
fn an_unchecked_variant_needs_consent_and_is_not_hardened() {
    let source = "// volten: variant safe\n// volten: variant raw unsafe:unchecked
        var<workgroup> part: array<u32, 64>;
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(64)
        fn main(@builtin(local_invocation_index) i: u32) { part[i] = i; data[i] = part[i]; }";
    let project = Project::new(&[("count.wgsl", source)]);
    project.fails("compile count.wgsl --out out", &["count.wgsl:2", "--allow-unchecked"]);
    project.ok("compile count.wgsl --out out --allow-unchecked");
    let [safe, raw] = ["safe", "raw"].map(|name| project.read(&format!("out/count_{name}.kernel")));
    assert!(raw.len() + 100 < safe.len(), "{} and {} bytes", raw.len(), safe.len());
}
