//! Measures the service on real Kafka:
//!
//! ```sh
//! cargo bench --bench service -- --brokers 127.0.0.1:9092 --notes notes.jsonl
//! ```
//!
//! It makes topics named `bench-*`, and deletes them when it ends.

mod bare_loop;
mod broker;
mod instance;
mod latency;
mod notes;
mod scale;
mod throughput;

use std::{path::PathBuf, thread};

use anyhow::Result;
use clap::{Parser, ValueEnum};

use self::{broker::Broker, notes::Notes};

#[derive(Parser)]
struct Args {
    #[arg(long)]
    brokers: String,
    /// JSON Lines with a `text` field. The texts are repeated under new ids, ten to a patient
    #[arg(long, value_name = "FILE")]
    notes: PathBuf,
    /// How many notes the throughput is measured over
    #[arg(long, default_value_t = 300_000)]
    count: u64,
    /// How many notes are counted before memory, restart and restore are measured
    #[arg(long, default_value_t = 1_000_000)]
    archive: u64,
    /// Measure only these
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Throughput,
    Latency,
    LargePatient,
    Burst,
    Archive,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let notes = Notes::read(&args.notes)?;
    println!(
        "{} cores; notes of {} bytes on average",
        thread::available_parallelism()?,
        notes.mean_bytes()
    );
    let parts = if args.only.is_empty() { Part::value_variants() } else { &args.only };
    for part in parts {
        let broker = Broker::new(&args.brokers)?;
        match part {
            Part::Throughput => throughput::measure(&broker, &notes, args.count)?,
            Part::Latency => latency::measure(&broker, &notes)?,
            Part::LargePatient => scale::large_patient(&broker)?,
            Part::Burst => scale::burst(&broker)?,
            Part::Archive => scale::archive(&broker, &notes, args.archive)?,
        }
    }
    Ok(())
}

fn report(what: &str, figure: String) {
    println!("{what:<52} {figure}");
}
