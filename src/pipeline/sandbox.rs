//! The whole service on a broker inside this process, fed in steps.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::{Deployment, Labelling, Service, Settings};
use crate::{
    classify::Classifier,
    domain::{DocumentLabel, Note, PatientStatus},
    formats::Decoder,
    kafka::{InProcess, Reader, statuses},
    monitor::{Monitor, Role},
};

/// With these, no topic gets more in one step than the 5 MiB that the broker keeps.
const CHUNK_NOTES: usize = 500;
const CHUNK_BYTES: usize = 2 << 20;

/// What the service published for some notes.
#[derive(Default)]
pub struct Outcome {
    pub labels: Vec<DocumentLabel>,
    pub statuses: Vec<PatientStatus>,
}

pub struct Sandbox {
    service: Service,
    monitor: Arc<Monitor>,
    stop: Arc<AtomicBool>,
    labels_seen: u64,
    labels: Reader,
    statuses: Reader,
    broker: InProcess,
    _state: TempDir,
}

impl Sandbox {
    pub fn start(classifier: Classifier, stop: Arc<AtomicBool>) -> Result<Self> {
        let (broker, cluster) = InProcess::start()?;
        let follow = |topic| {
            let mut reader = Reader::new(&cluster, topic)?;
            reader.seek(0, 0).map(|()| reader)
        };
        let labels = follow(&cluster.topics.document_labels)?;
        let statuses = follow(&cluster.topics.patient_status)?;
        let state = tempfile::tempdir()?;
        let settings = Settings {
            instance_id: None,
            dead_letter_budget: 0,
            skip_expired: false,
            observations: false,
            stop: Arc::clone(&stop),
        };
        let labelling = Labelling { decoder: Decoder::default(), classifier };
        let (deployment, monitor) = (Deployment::open(cluster)?, Arc::<Monitor>::default());
        let service = Service::start(
            deployment,
            settings,
            Arc::clone(&monitor),
            Some(labelling),
            Some(state.path()),
        )?;
        Ok(Self { service, monitor, stop, labels_seen: 0, labels, statuses, broker, _state: state })
    }

    /// Takes as many notes as may be sent at once.
    pub fn chunk(notes: &mut impl Iterator<Item = Note>) -> Vec<Note> {
        let (mut chunk, mut bytes) = (Vec::new(), 0);
        while chunk.len() < CHUNK_NOTES
            && bytes < CHUNK_BYTES
            && let Some(note) = notes.next()
        {
            bytes += note.text.expose().len();
            chunk.push(note);
        }
        chunk
    }

    /// Sends notes, and waits until they are counted.
    pub fn send(&mut self, notes: &[Note]) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        // The last may be of any size, and would push the others out of the broker before they are read.
        let (usual, last) = notes.split_at(notes.len().saturating_sub(1));
        let large = last.iter().any(|note| note.text.expose().len() > CHUNK_BYTES / 8);
        for step in if large { [usual, last] } else { [notes, &[]] } {
            self.label(step, &mut outcome.labels)?;
        }
        self.labels_seen += outcome.labels.len() as u64;
        self.wait_until_counted()?;
        let cluster = &self.service.deployment().cluster;
        let end = cluster.offsets(&cluster.topics.patient_status, 0)?.end;
        self.statuses.read_to(end, |message| {
            outcome.statuses.extend(statuses::parse(&message)?);
            Ok(())
        })?;
        Ok(outcome)
    }

    fn label(&self, notes: &[Note], labels: &mut Vec<DocumentLabel>) -> Result<()> {
        self.broker
            .send_notes(&notes.iter().map(serde_json::to_vec).collect::<Result<Vec<_>, _>>()?)?;
        let moved = |note: &&Note| {
            note.previous_patient_id.as_ref().is_some_and(|id| *id != note.patient_id)
        };
        let expected = labels.len() + notes.len() + notes.iter().filter(moved).count();
        while labels.len() < expected {
            self.check_running()?;
            if let Some(message) = self.labels.poll()? {
                labels.push(serde_json::from_slice(message.value().unwrap_or_default())?);
            }
        }
        Ok(())
    }

    /// This broker forgets the offsets in a transaction, so the aggregator's own count must tell.
    fn wait_until_counted(&self) -> Result<()> {
        while self.monitor.metrics.records_read(Role::Aggregator) < self.labels_seen {
            self.check_running()?;
            thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    }

    fn check_running(&self) -> Result<()> {
        ensure!(!self.stop.load(Ordering::Relaxed), "the demo was stopped");
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.stop.store(true, Ordering::Relaxed);
        self.service.wait()
    }
}
