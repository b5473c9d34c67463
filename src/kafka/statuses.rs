//! Reads the patient-status topic.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};

use super::{Cluster, Message, Reader, partition_of};
use crate::domain::{PatientId, PatientStatus};

/// Visits every patient's current status. Memory holds one partition's patients at a time.
pub fn current(
    cluster: &Cluster,
    mut visit: impl FnMut(PatientStatus) -> Result<()>,
) -> Result<()> {
    let topic = &cluster.topics.patient_status;
    let mut reader = Reader::new(cluster, topic)?;
    for partition in 0..cluster.existing_partition_count(topic)? {
        let statuses = last_by_key(cluster, &mut reader, partition, |_| true)?;
        statuses.into_iter().try_for_each(&mut visit)?;
    }
    Ok(())
}

pub fn of_patient(cluster: &Cluster, patient_id: &PatientId) -> Result<Option<PatientStatus>> {
    let (topic, id) = (&cluster.topics.patient_status, patient_id.expose());
    let partition = partition_of(id, cluster.existing_partition_count(topic)?);
    let mut reader = Reader::new(cluster, topic)?;
    let statuses = last_by_key(cluster, &mut reader, partition, |key| key == id.as_bytes())?;
    Ok(statuses.into_iter().next())
}

/// None for a tombstone.
pub fn parse(message: &Message) -> Result<Option<PatientStatus>> {
    message.value().map(serde_json::from_slice).transpose().map_err(|_| {
        anyhow!(
            "partition {} of the status topic holds something other than a status at offset {}; \
             keep other producers off the topic, and run `smokestream repair`",
            message.partition(),
            message.offset()
        )
    })
}

/// Visits one partition's records, among them every key's newest.
pub fn read_partition(
    cluster: &Cluster,
    reader: &mut Reader,
    partition: i32,
    visit: impl FnMut(Message) -> Result<()>,
) -> Result<()> {
    let held = cluster.offsets(&cluster.topics.patient_status, partition)?;
    reader.seek(partition, held.start)?;
    reader.aim_for(held.end);
    reader.read_rest(visit)
}

fn last_by_key(
    cluster: &Cluster,
    reader: &mut Reader,
    partition: i32,
    wanted: impl Fn(&[u8]) -> bool,
) -> Result<Vec<PatientStatus>> {
    let mut statuses = BTreeMap::new();
    read_partition(cluster, reader, partition, |message| {
        if wanted(message.key()) {
            // A stray record matters only if nothing has replaced it.
            match parse(&message).transpose() {
                Some(status) => statuses.insert(message.key().to_vec(), status),
                None => statuses.remove(message.key()),
            };
        }
        Ok(())
    })?;
    statuses.into_values().collect()
}
