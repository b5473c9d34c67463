use crate::{
    kafka::{Cluster, Provision, patiently},
    pipeline::Deployment,
};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "New topics")]
pub struct TopicArgs {
    /// Partitions of the topics that are created: the most instances that can share the counting
    #[arg(long, value_name = "N", default_value_t = 12)]
    #[arg(value_parser = clap::value_parser!(i32).range(1..=1024))]
    partitions: i32,
    /// Copies of the topics that are created [default: 3 or the cluster's default, or fewer on a smaller cluster]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(1..=32))]
    replication_factor: Option<i32>,
}

impl TopicArgs {
    /// Creates the topics that are missing, and checks them all.
    pub fn provision(&self, cluster: Cluster, observations: bool) -> anyhow::Result<Deployment> {
        let Self { partitions, replication_factor } = *self;
        patiently(|| Provision { partitions, replication_factor, observations }.apply(&cluster))?;
        Deployment::open(cluster)
    }
}
