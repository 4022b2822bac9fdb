//! Has cargo compile a kernel crate and its dependencies to bitcode.

use crate::error::{Context, Result, fail};
use crate::process::capture;
use crate::sysroot;
use crate::toolchain::Toolchain;
use cargo_metadata::{Message, MetadataCommand};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};
use twinlane_chip::Chip;

/// What an outer cargo sets for the host's build, and would misdirect the device's.
const HOST_SETTINGS: &[&str] = &[
    "RUSTFLAGS",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_BUILD_TARGET",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTDOC",
    "CARGO",
];

fn cargo(toolchain: &Toolchain) -> Command {
    let mut cargo = Command::new(toolchain.program("cargo"));
    for name in HOST_SETTINGS {
        cargo.env_remove(name);
    }
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_FEATURE_") || name.starts_with("CARGO_CFG_")
        }) {
            cargo.env_remove(name);
        }
    }
    cargo.env("RUSTC", toolchain.program("rustc"));
    cargo
}

/// `cargo <subcommand>` for `chip`, with the device toolchain and its flags.
pub fn device_cargo(
    toolchain: &Toolchain,
    chip: Chip,
    subcommand: &str,
    target_dir: &Path,
) -> Result<Command> {
    let sysroot = sysroot::sysroot(toolchain, chip)?;
    let Some(sysroot) = sysroot.to_str() else {
        fail!("cargo cannot take `{}`, which is not UTF-8", sysroot.display())
    };
    let mut flags = sysroot::flags(chip);
    flags.extend([format!("--sysroot={sysroot}"), "--cfg=twinlane_link_step".into()]);

    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([toolchain.bin()].into_iter().chain(env::split_paths(&inherited)));
    let mut cargo = cargo(toolchain);
    cargo.env("PATH", path.cannot("put on PATH", toolchain.bin())?);
    cargo
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_INCREMENTAL", "0")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    // A build folder shared with an outer cargo would wait for that cargo's lock for ever.
    cargo.env("CARGO_BUILD_BUILD_DIR", target_dir);
    cargo
        .args([subcommand, "--release", "--target", chip.vendor().target(), "--target-dir"])
        .arg(target_dir);
    Ok(cargo)
}

/// A kernel crate.
pub(crate) struct Package {
    pub name: String,
    pub manifest: PathBuf,
    pub workspace: PathBuf,
    /// The workspace's own target folder.
    pub target_dir: PathBuf,
    /// The names of the workspace's packages.
    members: Vec<String>,
}

impl Package {
    /// The crate that `path` is the manifest of, or lies in.
    pub fn find(toolchain: &Toolchain, path: &Path) -> Result<Self> {
        let found = fs::canonicalize(path).cannot("find the kernel crate", path)?;
        let mut manifests = found.ancestors().map(|folder| folder.join("Cargo.toml"));
        let Some(manifest) = manifests.find(|manifest| manifest.is_file()) else {
            fail!("`{}` is in no crate: there is no Cargo.toml in or above it", found.display());
        };
        let mut metadata = cargo(toolchain);
        metadata.current_dir(manifest.with_file_name("")).args([
            "metadata",
            "--no-deps",
            "--format-version=1",
        ]);
        let metadata = MetadataCommand::parse(capture(&mut metadata)?).cannot("read", &manifest)?;

        let same = |other: &Path| fs::canonicalize(other).is_ok_and(|other| other == manifest);
        let Some(package) =
            metadata.packages.iter().find(|package| same(package.manifest_path.as_ref()))
        else {
            fail!("`{}` is a workspace; name the kernel crate in it", manifest.display());
        };
        let library = |it: &cargo_metadata::Target| {
            it.is_lib() || it.is_rlib() || it.is_cdylib() || it.is_staticlib()
        };
        if !package.targets.iter().any(library) {
            fail!("`{}` has no library; kernels go in `src/lib.rs`", package.name);
        }
        Ok(Self {
            name: package.name.to_string(),
            manifest,
            members: metadata.packages.iter().map(|member| member.name.to_string()).collect(),
            workspace: metadata.workspace_root.into(),
            target_dir: metadata.target_directory.into(),
        })
    }
}

/// Removes what another workspace built here under the names of this one's packages.
///
/// Cargo knows a member by its path within the workspace, so in a shared target folder it would
/// take the other's kernels for fresh builds of these.
fn claim(toolchain: &Toolchain, package: &Package, chip: Chip, target_dir: &Path) -> Result<()> {
    let record = target_dir.join(chip.vendor().target()).with_added_extension("workspace");
    let workspace = package.workspace.as_os_str().as_encoded_bytes();
    match fs::read(&record) {
        Ok(last) if last == workspace => return Ok(()),
        Ok(_) => {
            let mut clean = device_cargo(toolchain, chip, "clean", target_dir)?;
            clean
                .current_dir(&package.workspace)
                .args(package.members.iter().map(|name| format!("--package={name}")));
            capture(&mut clean)?;
        }
        Err(_) => {}
    }
    fs::write(&record, workspace).cannot("write", &record)
}

/// What cargo made.
pub(crate) struct Compiled {
    /// The crate's rlib, after those of its dependencies.
    pub rlibs: Vec<PathBuf>,
    /// The files whose change calls for a new build.
    pub inputs: Vec<PathBuf>,
}

pub(crate) fn compile(
    toolchain: &Toolchain,
    package: &Package,
    chip: Chip,
    target_dir: &Path,
    options: &[String],
) -> Result<Compiled> {
    claim(toolchain, package, chip, target_dir)?;
    let mut cargo = device_cargo(toolchain, chip, "rustc", target_dir)?;
    cargo
        .args(["--lib", "--crate-type=rlib", "--message-format=json-render-diagnostics"])
        .args(options);
    cargo.current_dir(package.manifest.with_file_name("")).stderr(Stdio::inherit());
    let output = cargo.output().cannot("run", cargo.get_program())?;
    if !output.status.success() {
        fail!("`{}` does not compile for {chip}", package.name);
    }

    let device = target_dir.join(chip.vendor().target());
    let mut compiled = Compiled { rlibs: Vec::new(), inputs: Vec::new() };
    let mut own = None;
    for message in Message::parse_stream(&*output.stdout) {
        let Message::CompilerArtifact(artifact) = message.cannot("read the output of", "cargo")?
        else {
            continue;
        };
        let is_own =
            fs::canonicalize(&artifact.manifest_path).is_ok_and(|path| path == package.manifest);
        compiled.inputs.push(artifact.manifest_path.into());
        for file in artifact
            .filenames
            .into_iter()
            .filter(|file| file.extension() == Some("rlib") && file.starts_with(&device))
        {
            if is_own { own = Some(PathBuf::from(file)) } else { compiled.rlibs.push(file.into()) }
        }
    }
    let Some(own) = own else { fail!("cargo built no library for `{}`", package.name) };
    let dep_info = own.with_extension("d");
    compiled
        .inputs
        .extend(prerequisites(&fs::read_to_string(&dep_info).cannot("read", &dep_info)?));
    compiled.inputs.extend(["Cargo.toml", "Cargo.lock"].map(|name| package.workspace.join(name)));
    // Cargo reports crates as they finish; a fixed order gives the same output every time.
    compiled.rlibs.sort();
    compiled.rlibs.push(own);
    Ok(compiled)
}

/// The files after the colon of a Makefile rule, where `\ ` is a space in a name.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let rule = rule.replace("\\ ", "\0");
    rule.split_whitespace().skip(1).map(|name| name.replace('\0', " ").into()).collect()
}

#[test]
fn prerequisites_may_hold_spaces() {
    let files = prerequisites("/my\\ app/libk.rlib: /my\\ app/lib.rs /other.rs\n");
    assert_eq!(files, [Path::new("/my app/lib.rs"), Path::new("/other.rs")]);
}
