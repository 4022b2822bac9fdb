//! `cargo xtask env`.

use crate::project;
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Stdio;
use twinlane_reference::{Tools, quoted};

pub fn run() -> Result<()> {
    let tools = Tools::set_up()?;
    let mut build = project::cargo();
    build.args([
        "build",
        "--quiet",
        "--package=twinlane-build",
        "--message-format=json-render-diagnostics",
    ]);
    let output = build.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "`cargo-twinlane` does not build");
    let messages =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let command = messages
        .flatten()
        .find_map(|message| Some(Path::new(message["executable"].as_str()?).to_owned()));
    let command = command.context("cargo built no `cargo-twinlane`")?;

    let folders = [
        command.parent().context("it is in no folder")?.into(),
        tools.toolchain.bin(),
        tools.toolchain.llvm_bin(),
        tools.bin().into(),
    ];
    println!("export PATH={}:\"$PATH\"", folders.map(quoted).join(":"));
    Ok(())
}
