//! The link step: from rlibs of bitcode to PTX or a code object.
//!
//! It merges the bitcode, serves the [requests] that Rust cannot spell, optimises the whole, makes
//! the [checks] that would otherwise fail at module load, and generates code. It uses only the
//! LLVM tools of the pinned Rust, and edits IR as the text that they print.

mod checks;
mod ir;
mod requests;

use crate::error::{Context, Result, fail};
use crate::process::capture;
use crate::sysroot;
use crate::toolchain::Toolchain;
use ir::Module;
use object::read::archive::ArchiveFile;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use twinlane_chip::{Chip, Vendor};

/// Bitcode files in a scratch folder.
pub(crate) struct Objects<'a> {
    toolchain: &'a Toolchain,
    chip: Chip,
    folder: TempDir,
    /// Linked whole.
    crates: Vec<String>,
    /// Linked as far as they are used.
    libraries: Vec<String>,
}

pub(crate) struct Linked {
    pub bytes: Vec<u8>,
    pub kernels: Vec<String>,
}

impl<'a> Objects<'a> {
    pub fn unpack(
        toolchain: &'a Toolchain,
        chip: Chip,
        rlibs: &[PathBuf],
        scratch: &Path,
    ) -> Result<Self> {
        let folder =
            TempDir::with_prefix_in("link-", scratch).cannot("create a folder in", scratch)?;
        let crates = unpack(rlibs, folder.path(), "crate")?;
        let libraries = unpack(&sysroot::libraries(toolchain, chip)?, folder.path(), "library")?;
        Ok(Self { toolchain, chip, folder, crates, libraries })
    }

    pub fn link(self) -> Result<Linked> {
        capture(self.tool("llvm-link").args(&self.crates).args(["-o", "crates.bc"]))?;
        let merged = capture(
            self.tool("llvm-link").args(["-S", "--only-needed", "crates.bc"]).args(&self.libraries),
        )?;
        let mut module = Module::parse(&merged);
        let mut kernels: Vec<_> = module.kernels().map(|kernel| kernel.name.clone()).collect();
        kernels.sort();
        if kernels.is_empty() {
            fail!("it has no `#[kernel]` function");
        }
        requests::serve(&mut module, self.chip)?;
        self.write("exports", &module.exports().collect::<Vec<_>>().join("\n"))?;

        let optimised = self.optimise(&module.to_string())?;
        checks::check(&Module::parse(&optimised), self.chip)?;
        self.write("optimised.ll", &optimised)?;
        Ok(Linked { bytes: self.generate()?, kernels })
    }

    fn optimise(&self, ir: &str) -> Result<String> {
        let run = |ir: &str, options: &[&str]| {
            self.write("input.ll", ir)?;
            capture(self.tool("opt").args(self.target()).args(options).args([
                "-vectorize-loops=false",
                "-S",
                "input.ll",
            ]))
        };
        // Unused code goes first: most of `device-libs/` is.
        let first = run(
            ir,
            &[
                "-passes=internalize,globaldce,always-inline,default<O3>",
                "-internalize-public-api-file=exports",
            ],
        )?;

        // An array stays in registers only if every loop over it is unrolled, and Rust has no
        // `#pragma unroll`. So where one is left in memory, short loops unroll at any likely size.
        let arrays = |ir: &str| ir.matches(" = alloca ").count();
        if arrays(&first) == 0 {
            return Ok(first);
        }
        let second = run(
            &first,
            &["-passes=default<O3>", "-unroll-threshold=20000", "-unroll-full-max-count=32"],
        )?;
        Ok(if arrays(&second) < arrays(&first) { second } else { first })
    }

    fn generate(&self) -> Result<Vec<u8>> {
        let mut llc = self.tool("llc");
        llc.args(self.target()).args(["-O3", "optimised.ll"]);
        if self.chip.vendor() == Vendor::Nvptx {
            let ptx = capture(llc.args(["-o", "-"]))?;
            checks::check_ptx(&ptx)?;
            return Ok(ptx.into_bytes());
        }
        capture(llc.args(["-filetype=obj", "-relocation-model=pic", "-o", "kernels.o"]))?;
        capture(self.tool("rust-lld").args([
            "-flavor",
            "gnu",
            "-shared",
            "--no-undefined",
            "kernels.o",
            "-o",
            "kernels.hsaco",
        ]))?;
        let path = self.folder.path().join("kernels.hsaco");
        fs::read(&path).cannot("read", path)
    }

    fn target(&self) -> Vec<String> {
        let ptx = self.chip.ptx_version().map(|version| format!("+ptx{version}"));
        let settings = self
            .chip
            .settings()
            .map(|(feature, on)| format!("{}{feature}", if on { '+' } else { '-' }));
        let features = ptx.into_iter().chain(settings).map(|feature| format!("-mattr={feature}"));
        // Addresses in shared memory are then computed in 32 bits, as nvcc computes them.
        let short = (self.chip.vendor() == Vendor::Nvptx).then(|| "-nvptx-short-ptr".into());
        [format!("-mcpu={}", self.chip.name())].into_iter().chain(features).chain(short).collect()
    }

    fn tool(&self, name: &str) -> Command {
        let mut tool = Command::new(self.toolchain.llvm_tool(name));
        tool.current_dir(&self.folder);
        tool
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.path().join(name);
        fs::write(&path, text).cannot("write", path)
    }
}

/// Writes the bitcode members of `archives` into `folder`, and returns their names there.
fn unpack(archives: &[PathBuf], folder: &Path, prefix: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for path in archives {
        let bytes = fs::read(path).cannot("read", path)?;
        for member in ArchiveFile::parse(&*bytes).cannot("read", path)?.members() {
            let data = member.and_then(|member| member.data(&*bytes)).cannot("read", path)?;
            if data.starts_with(b"BC\xc0\xde") {
                let name = format!("{prefix}-{}.bc", names.len());
                fs::write(folder.join(&name), data).cannot("write in", folder)?;
                names.push(name);
            }
        }
    }
    Ok(names)
}
