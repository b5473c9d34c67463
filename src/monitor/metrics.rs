//! Every metric, with its meaning. Label values are fixed words and partition numbers, so no
//! identifier or text can reach them.

use std::time::Duration;

use prometheus_client::{
    encoding::text,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
        info::Info,
    },
    registry::{Metric, Registry},
};

use crate::domain::Label;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Labeller,
    Aggregator,
}

impl Role {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Labeller => "labeller",
            Self::Aggregator => "aggregator",
        }
    }
}

type OneLabel = [(&'static str, &'static str); 1];
type By<M> = Family<OneLabel, M>;
type ByPartition = Family<[(&'static str, String); 2], Gauge>;

pub struct Metrics {
    registry: Registry,
    records_read: By<Counter>,
    notes_labelled: By<Counter>,
    dead_letters: Counter,
    passed_over: Counter,
    statuses_published: By<Counter>,
    commit_seconds: By<Histogram>,
    aborted: By<Counter>,
    lag: ByPartition,
    stalled: ByPartition,
    restore_remaining: ByPartition,
    restored: Counter,
    ready: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        fn add<M: Metric + Clone>(to: &mut Registry, name: &str, help: &str, metric: M) -> M {
            to.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("smokestream");
        let to = &mut registry;
        to.register("build", "The version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        let metrics = Self {
            records_read: add(
                to,
                "records_read",
                "Input records in committed transactions: notes for the labeller, labels for the aggregator",
                Family::default(),
            ),
            notes_labelled: add(
                to,
                "notes_labelled",
                "Document labels committed, by label",
                Family::default(),
            ),
            dead_letters: add(
                to,
                "dead_letters",
                "Messages on the notes topic that were not valid notes",
                Counter::default(),
            ),
            passed_over: add(
                to,
                "messages_passed_over",
                "Valid messages on the notes topic that bore on no note",
                Counter::default(),
            ),
            statuses_published: add(
                to,
                "statuses_published",
                "Patient statuses committed, by status",
                Family::default(),
            ),
            commit_seconds: add(
                to,
                "commit_duration_seconds",
                "Time taken to commit a Kafka transaction",
                Family::new_with_constructor(|| {
                    Histogram::new(exponential_buckets(0.002, 2.0, 14))
                }),
            ),
            aborted: add(
                to,
                "transactions_aborted",
                "Transactions given up, whose input is read again",
                Family::default(),
            ),
            lag: add(
                to,
                "lag_offsets",
                "Offsets between the position and the end of each input partition that this instance owns",
                Family::default(),
            ),
            stalled: add(
                to,
                "stalled_seconds",
                "How long an input partition has had offsets waiting with none being read",
                Family::default(),
            ),
            restore_remaining: add(
                to,
                "restore_remaining_offsets",
                "Ledger offsets still to copy before a partition is served",
                Family::default(),
            ),
            restored: add(
                to,
                "restored_records",
                "Ledger records copied into local state",
                Counter::default(),
            ),
            ready: add(to, "ready", "1 while /readyz answers 200, otherwise 0", Gauge::default()),
            registry,
        };
        metrics.start_series_at_zero();
        metrics
    }
}

impl Metrics {
    /// `rate` and `increase` miss the first event of a series that does not exist until then.
    fn start_series_at_zero(&self) {
        for label in Label::ALL {
            self.labelled(label, 0);
            self.published(label, 0);
        }
        for role in [Role::Labeller, Role::Aggregator] {
            self.records_read.get_or_create_owned(&by_role(role));
            self.commit_seconds.get_or_create_owned(&by_role(role));
            self.aborted.get_or_create_owned(&by_role(role));
        }
    }

    /// A transaction that covered `records` input records was committed, and that step `took` so long.
    pub fn committed(&self, role: Role, records: u64, took: Duration) {
        self.records_read.get_or_create(&by_role(role)).inc_by(records);
        self.commit_seconds.get_or_create(&by_role(role)).observe(took.as_secs_f64());
    }

    pub fn records_read(&self, role: Role) -> u64 {
        self.records_read.get_or_create(&by_role(role)).get()
    }

    pub fn aborted(&self, role: Role) {
        self.aborted.get_or_create(&by_role(role)).inc();
    }

    pub fn labelled(&self, label: Label, notes: u64) {
        self.notes_labelled.get_or_create(&[("label", label.as_str())]).inc_by(notes);
    }

    pub fn dead_lettered(&self, messages: u64) {
        self.dead_letters.inc_by(messages);
    }

    pub fn passed_over(&self, messages: u64) {
        self.passed_over.inc_by(messages);
    }

    pub fn published(&self, status: Label, statuses: u64) {
        self.statuses_published.get_or_create(&[("status", status.as_str())]).inc_by(statuses);
    }

    pub fn set_lag(&self, role: Role, partition: i32, offsets: i64, stalled_for: Duration) {
        let series = by_partition(role, partition);
        self.lag.get_or_create(&series).set(offsets.max(0));
        self.stalled.get_or_create(&series).set(stalled_for.as_secs() as i64);
    }

    /// `records` more were copied from a ledger partition, and `remaining` offsets are left.
    pub fn restored(&self, partition: i32, records: u64, remaining: i64) {
        self.restored.inc_by(records);
        let series = by_partition(Role::Aggregator, partition);
        self.restore_remaining.get_or_create(&series).set(remaining.max(0));
    }

    /// Drops the series of a partition that moved away, which its new owner now reports.
    pub fn released(&self, role: Role, partition: i32) {
        self.lag.remove(&by_partition(role, partition));
        self.stalled.remove(&by_partition(role, partition));
        self.restore_remaining.remove(&by_partition(role, partition));
    }

    pub(super) fn set_ready(&self, ready: bool) {
        self.ready.set(ready.into());
    }

    /// In the OpenMetrics text format.
    pub fn render(&self) -> String {
        let mut page = String::new();
        text::encode(&mut page, &self.registry).expect("writing to a string cannot fail");
        page
    }
}

fn by_role(role: Role) -> OneLabel {
    [("role", role.as_str())]
}

fn by_partition(role: Role, partition: i32) -> [(&'static str, String); 2] {
    [("role", role.as_str().to_owned()), ("partition", partition.to_string())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_released_partition_stops_reporting_lag() {
        let metrics = Metrics::default();
        metrics.set_lag(Role::Labeller, 3, 40, Duration::ZERO);
        let series = r#"smokestream_lag_offsets{role="labeller",partition="3"} 40"#;
        assert!(metrics.render().contains(series));
        metrics.released(Role::Labeller, 3);
        assert!(!metrics.render().contains("partition=\"3\""));
    }

    #[test]
    fn the_manual_lists_every_metric_and_the_alerts_use_no_other() {
        let metrics = Metrics::default();
        metrics.set_lag(Role::Labeller, 0, 0, Duration::ZERO);
        metrics.restored(0, 0, 0);
        let page = metrics.render();
        let declared =
            page.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next());
        let names: Vec<_> = declared.collect();
        for name in &names {
            assert!(include_str!("../../docs/service.md").contains(name), "{name}");
        }
        let alerts = include_str!("../../deploy/prometheus/alerts.yml");
        for (at, _) in alerts.match_indices("smokestream_") {
            assert!(
                names.iter().any(|name| alerts[at..].starts_with(name)),
                "{:.50}",
                &alerts[at..]
            );
        }
    }
}
