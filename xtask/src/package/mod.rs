//! `cargo xtask package`: the published crates, installed as a stranger would install them.

mod compare;
mod outside;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::outside::{Flavour, Outside};
use crate::setup::Need;
use crate::workspace::{Run, Workspace, heading};

const CLI: &str = "volten-cli";

/// Crates through which a build would call a C or C++ toolchain, or look for a native library.
const NATIVE: [&str; 4] = ["bindgen", "cc", "cmake", "pkg-config"];

/// Builds and runs an outside project from each source, with each set of features.
pub(crate) fn check() -> Result<()> {
    let workspace = Workspace::prepare(&[Need::Loader, Need::Driver, Need::Shaderc])?;
    let outside = Outside::new(&workspace)?;
    for (name, source) in [("archives", archives(&outside)?), ("git", git(&workspace)?)] {
        for flavour in
            [Flavour::Default, Flavour::Rust, Flavour::Wgsl, Flavour::Glsl, Flavour::Bare]
        {
            heading(&format!("From {name}, with {}", flavour.description()));
            let project = outside.volten_project(&source, flavour)?;
            let mut run = outside.cargo(&project, "run");
            if flavour != Flavour::Glsl {
                let crates = outside.dependencies(&project)?;
                let has = |name: &str| crates.iter().any(|other| other == name);
                let has_wgsl = matches!(flavour, Flavour::Default | Flavour::Wgsl);
                ensure!(has("naga") == has_wgsl, "wrong crates: {crates:?}");
                let native = NATIVE.into_iter().find(|name| has(name));
                ensure!(native.is_none(), "it depends on {}", native.unwrap_or_default());
                run.envs(["CC", "CXX", "CMAKE"].map(|tool| (tool, "false")));
            }
            run.run()?;
        }
    }
    heading("Every outside project gave the right result");
    Ok(())
}

/// Measures clean builds of the README's example beside wgpu's.
pub(crate) fn compare() -> Result<()> {
    let workspace = Workspace::prepare(&[Need::Loader, Need::Driver])?;
    let outside = Outside::new(&workspace)?;
    compare::run(&outside, &archives(&outside)?)
}

/// Where a project gets volten from.
struct Source {
    /// The keys of the dependency that say so.
    keys: String,
    /// What else its manifest needs.
    tables: String,
}

/// Packages every published crate, unpacks the archives in place of the registry's, and builds the
/// `volten` command from them.
fn archives(outside: &Outside<'_>) -> Result<Source> {
    heading("Packaging");
    let workspace = outside.workspace;
    let mut package = outside.cargo(&workspace.root, "package");
    for member in workspace.published() {
        package.args(["--package", member.name]);
    }
    // cargo would verify a crate against the first copy that it ever saw of its siblings' version.
    package.args(["--allow-dirty", "--no-verify"]).run()?;

    let version = |name: &str| {
        let member = workspace.published().find(|member| member.name == name);
        member.map(|member| member.version).with_context(|| format!("{name} is not published"))
    };
    let stem = |name: &str| version(name).map(|version| format!("{name}-{version}"));
    let mut tables = String::from("[patch.crates-io]\n");
    for member in workspace.published() {
        let stem = stem(member.name)?;
        let archive = outside.target.join("package").join(format!("{stem}.crate"));
        Command::new("tar").arg("-xzf").arg(archive).current_dir(&outside.folder).run()?;
        check_contents(&workspace.root, &outside.folder.join(&stem))
            .with_context(|| format!("the archive {stem} is incomplete"))?;
        if member.name != CLI {
            tables += &format!("{} = {{ path = \"../{stem}\" }}\n", member.name);
        }
    }

    let cli = outside.folder.join(stem(CLI)?);
    fs::write(cli.join("Cargo.toml"), fs::read_to_string(cli.join("Cargo.toml"))? + &tables)?;
    outside.cargo(&cli, "build").run()?;
    check_documentation(outside, &outside.folder.join(stem("volten")?), &tables)?;
    Ok(Source { keys: format!("version = {:?}", version("volten")?), tables })
}

/// Documents the unpacked crate as docs.rs does, which has a nightly compiler and no shaderc.
fn check_documentation(outside: &Outside<'_>, unpacked: &Path, tables: &str) -> Result<()> {
    heading("The documentation");
    let (manifest, original) =
        (unpacked.join("Cargo.toml"), fs::read_to_string(unpacked.join("Cargo.toml"))?);
    fs::write(&manifest, [&original, tables].concat())?;
    let mut doc = outside.cargo(unpacked, "rustdoc");
    doc.env("RUSTC_BOOTSTRAP", "volten")
        .args(["--lib", "--", "--cfg", "docsrs", "-Dwarnings"])
        .run()?;
    fs::write(manifest, original)?;
    for (page, words) in [
        ("guide/plans/index.html", "What the compiler does"),
        ("struct.Kernel.html", "crate feature <code>glsl</code>"),
    ] {
        let text =
            fs::read_to_string(outside.target.join("doc/volten").join(page)).context(page)?;
        ensure!(text.contains(words), "{page} lacks `{words}`");
    }
    Ok(())
}

fn check_contents(root: &Path, unpacked: &Path) -> Result<()> {
    let read = |name| fs::read_to_string(unpacked.join(name)).context(name);
    ensure!(read("README.md")?.starts_with("# volten"), "its README is not volten's");
    // Where git makes no symbolic links, these would hold a path.
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        ensure!(read(licence)? == fs::read_to_string(root.join(licence))?, "{licence} differs");
    }
    let manifest = read("Cargo.toml")?;
    for key in ["description", "license", "rust-version", "keywords", "categories"] {
        ensure!(manifest.contains(&format!("\n{key} = ")), "its manifest has no `{key}`");
    }
    Ok(())
}

/// The checkout's last commit.
fn git(workspace: &Workspace) -> Result<Source> {
    let mut head = Command::new("git");
    let commit = head.current_dir(&workspace.root).args(["rev-parse", "HEAD"]).read()?;
    let path = workspace.root.to_string_lossy().replace('\\', "/");
    let url = format!("file:///{}", path.trim_start_matches('/'));
    Ok(Source { keys: format!("git = {url:?}, rev = {:?}", commit.trim()), tables: String::new() })
}
