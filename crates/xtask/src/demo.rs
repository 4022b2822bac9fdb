//! `cargo xtask demo`.

use crate::project;
use anyhow::{Context, Result, bail};
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use twinlane::{Chip, sim};
use twinlane_build::internal::set_up;
use twinlane_build::{Artifact, Builder};
use twinlane_launch::{Device, Shape};

const BUILT: [Chip; 3] = [Chip::named("sm_90"), Chip::named("gfx942"), Chip::named("gfx1100")];
const SIMULATED: [Chip; 2] = [BUILT[0], BUILT[1]];

/// The bytes in one launch. It keeps the kernel's 32-bit counts, and this program's memory, small.
const CHUNK: u64 = 16 << 20;

type Bins = [u64; 256];

pub fn run(file: Option<PathBuf>, json: bool) -> Result<()> {
    let path = file.unwrap_or(project::root().join("README.md"));
    let unreadable = || format!("cannot read `{}`", path.display());
    let mut input = File::open(&path).with_context(unreadable)?;
    let mut next_chunk = || {
        let mut chunk = Vec::new();
        (&mut input).take(CHUNK).read_to_end(&mut chunk).with_context(unreadable).map(|_| chunk)
    };
    // Read before the slow set-up, so that a wrong path fails at once.
    let mut chunk = next_chunk()?;

    let (devices, artifacts) = prepare()?;
    let mut bins = [0; 256];
    loop {
        let mut expected = [0_u32; 256];
        chunk.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
        for device in &devices {
            let counted = count(device, &chunk)?;
            if let Some(byte) = (0..256).find(|&byte| counted[byte] != expected[byte]) {
                bail!(
                    "{} counted {} of byte {byte}, and a plain loop {}",
                    device.name(),
                    counted[byte],
                    expected[byte]
                );
            }
        }
        bins.iter_mut().zip(expected).for_each(|(total, count)| *total += u64::from(count));
        chunk = next_chunk()?;
        if chunk.is_empty() {
            break;
        }
    }

    let ran_on: Vec<_> = devices.iter().map(Device::name).collect();
    let mut report = String::new();
    if json {
        let artifacts: serde_json::Map<_, _> = artifacts
            .iter()
            .map(|it| (it.chip().to_string(), it.path().to_string_lossy().into()))
            .collect();
        writeln!(
            report,
            "{}",
            serde_json::json!({ "bins": bins.as_slice(), "ran_on": ran_on, "artifacts": artifacts })
        )?;
    } else {
        writeln!(
            report,
            "{} bytes of {}\n\n{}",
            bins.iter().sum::<u64>(),
            path.display(),
            draw(&bins)
        )?;
        for artifact in &artifacts {
            writeln!(report, "Built for {:<8} {}", artifact.chip(), artifact.path().display())?;
        }
        let place = if devices[0].is_simulated() {
            "No GPU was found. Ran on the CPU, as"
        } else {
            "Ran on the GPU:"
        };
        writeln!(report, "{place} {}.\nThe counts match a plain loop.", ran_on.join(" and "))?;
    }
    match io::stdout().write_all(report.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Builds the kernel, and finds where to run it.
fn prepare() -> Result<(Vec<Device>, Vec<Artifact>)> {
    let gpu = Device::hardware().unwrap_or_else(|cause| {
        eprintln!("warning: using the simulator, because {cause:#}");
        None
    });
    let mut chips = BUILT.to_vec();
    chips.extend(gpu.as_ref().map(Device::chip));
    project::prepare(&set_up()?, &chips)?;
    let builder = Builder::new(project::root().join("examples/histogram"))
        .target_dir(project::target_dir().join("twinlane"));
    let artifacts = chips.iter().fold(builder, Builder::arch).build()?;

    let Some(mut gpu) = gpu else {
        return Ok((SIMULATED.map(|chip| sim::Gpu::from(chip).into()).into(), artifacts));
    };
    let artifact = artifacts
        .iter()
        .find(|artifact| artifact.chip() == gpu.chip())
        .context("nothing was built for the GPU")?;
    gpu.load(&fs::read(artifact.path())?)?;
    Ok((vec![gpu], artifacts))
}

fn count(device: &Device, bytes: &[u8]) -> Result<Vec<u32>> {
    let (input, bins) = (device.upload(bytes)?, device.zeroed::<u32>(256)?);
    // About 256 bytes for each thread.
    let shape = Shape::new((bytes.len() >> 16) as u32 + 2, 256);
    // SAFETY: the buffers are this device's, and hold bytes and 256 counters.
    unsafe { device.launch(histogram::histogram, shape, (&input, &bins)) }?;
    bins.download()
}

/// A bar for each byte value that occurs.
fn draw(bins: &Bins) -> String {
    const WIDTH: u64 = 56;
    let most = bins.iter().copied().max().unwrap_or(0);
    let digits = most.to_string().len();
    let rows = (0..=u8::MAX).zip(bins).filter(|(_, count)| **count > 0).map(|(byte, count)| {
        let eighths = (u128::from(*count) * u128::from(WIDTH) * 8).div_ceil(most.into()) as usize;
        let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        let shown = if byte.is_ascii_graphic() { char::from(byte) } else { ' ' };
        format!("{byte:#04x} {shown} {count:>digits$} {bar}\n")
    });
    if most == 0 { "(nothing to draw)\n".into() } else { rows.collect() }
}

#[test]
fn bars_are_in_proportion() {
    let mut bins = [0; 256];
    (bins[b'\n' as usize], bins[b'a' as usize]) = (5, 10);
    assert_eq!(
        draw(&bins),
        format!("0x0a    5 {}\n0x61 a 10 {}\n", "█".repeat(28), "█".repeat(56))
    );
}
