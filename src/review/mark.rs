//! What the work file says of a correction, under the key `review`.

use serde::{Deserialize, Serialize};

use super::sample::Sample;
use crate::domain::PartialDate;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Queue {
    Sample,
    Teaching,
    /// No queue: a patient's page.
    Patient,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub queue: Queue,
    /// The figures as the person left them, changed or not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pack_years: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quit_date: Option<PartialDate>,
    /// The line takes back the last decision that still stands.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undoes: bool,
    /// In a file's first line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sample>,
}

impl Mark {
    pub const COLUMN: &str = "review";

    pub fn of_queue(queue: Queue) -> Self {
        Self { queue, pack_years: None, quit_date: None, undoes: false, sample: None }
    }

    /// None for a site's own column of that name.
    pub fn in_columns(columns: &[Option<String>]) -> Option<Self> {
        serde_json::from_str(columns.first()?.as_ref()?).ok()
    }
}
