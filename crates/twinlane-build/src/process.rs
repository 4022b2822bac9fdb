//! Running tools.

use crate::error::{Context, Result, fail};
use std::path::Path;
use std::process::Command;

/// Runs `command` and returns what it printed. If it fails, the error holds its diagnostics.
pub fn capture(command: &mut Command) -> Result<String> {
    let output = command.output().cannot("run", command.get_program())?;
    if !output.status.success() {
        let program = Path::new(command.get_program()).file_name().unwrap_or_default().display();
        let said = String::from_utf8_lossy(if output.stderr.is_empty() {
            &output.stdout
        } else {
            &output.stderr
        });
        // What follows is LLVM's own stack trace.
        let said = said.split("PLEASE submit a bug report").next().unwrap_or_default().trim();
        fail!("`{program}` failed ({}):\n{said}", output.status);
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
