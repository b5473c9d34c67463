use crate::{
    cli::args::{ClassifierArgs, LayoutArgs},
    formats::Decoder,
    pipeline::Labelling,
};

/// How the messages of the notes topic are labelled.
#[derive(clap::Args, Clone)]
pub struct LabellingArgs {
    #[command(flatten)]
    layout: LayoutArgs,
    /// Accept notes dated long after their message was sent, as in data with shifted dates
    #[arg(long, help_heading = "Input")]
    allow_future_dates: bool,
    /// The schema registry of Avro messages, as https://HOST:PORT or https://USER:PASSWORD@HOST:PORT
    #[arg(long, value_name = "URL", help_heading = "Input")]
    schema_registry: Option<String>,
    #[command(flatten)]
    classifier: ClassifierArgs,
}

impl LabellingArgs {
    pub fn load(&self) -> anyhow::Result<Labelling> {
        Ok(Labelling {
            decoder: Decoder::new(&self.layout.layout()),
            classifier: self.classifier.load()?,
            allows_future_dates: self.allow_future_dates,
            registry: self.schema_registry.as_deref().map(str::parse).transpose()?,
        })
    }
}
