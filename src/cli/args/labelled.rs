use std::path::PathBuf;

use crate::{
    domain::{Field, Label},
    formats::ReadOptions,
    learn::cases::{Cases, Sheet},
};

/// Where a file keeps its right answers.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Labels")]
pub struct LabelledArgs {
    /// The column of right labels; rows where it is empty are left out [default: the labels in a work file of `review`, given beside the notes]
    #[arg(long, value_name = "COLUMN")]
    gold: Option<String>,
    /// Your name for a label, such as ex-smoker=past_smoker; repeatable
    #[arg(long, value_name = "NAME=LABEL", value_parser = label_name)]
    label: Vec<(String, Label)>,
    /// Leave out the rows where this column is true
    #[arg(long, value_name = "COLUMN")]
    skip_if: Option<String>,
    /// Read rows that name no field as values of this one: smoking or tobacco_alcohol
    #[arg(long, value_name = "FIELD", value_parser = field)]
    field: Option<Field>,
}

impl LabelledArgs {
    /// None without a column of labels. `needs_one`: the command was given an option that does.
    ///
    /// clap's `requires` would not see a `--gold` from the environment or a configuration file.
    pub fn sheet(&self, needs_one: bool) -> anyhow::Result<Option<Sheet>> {
        anyhow::ensure!(
            self.gold.is_some() || !(needs_one || self.skip_if.is_some() || self.field.is_some()),
            "these options are for labels in a column; name it with --gold"
        );
        Ok(self.gold.clone().map(|gold| Sheet {
            gold,
            skip_if: self.skip_if.clone(),
            label_names: self.label.clone(),
            field: self.field,
            ..Sheet::default()
        }))
    }
}

/// Reads the files, and says on standard error what was left out.
pub fn read_cases(sheet: &Sheet, files: &[PathBuf], options: ReadOptions) -> anyhow::Result<Cases> {
    let read = sheet.read(files, options)?;
    let mut summary = format!("Labelled rows: {}", read.cases.len());
    if read.without_gold > 0 {
        summary += &format!("; left out for having no gold label: {}", read.without_gold);
    }
    if sheet.skip_if.is_some() {
        summary += &format!("; left out by --skip-if: {}", read.skipped);
    }
    notice!("{summary}");
    for column in &read.unfilled {
        notice!("warning: no row has a value in {column:?}; check the column's name");
    }
    Ok(read)
}

pub fn label_name(typed: &str) -> Result<(String, Label), String> {
    let (name, label) = typed.rsplit_once('=').ok_or("write two names with = between them")?;
    Ok((name.trim().to_owned(), label.parse().map_err(|fault| format!("after =, {fault}"))?))
}

fn field(typed: &str) -> Result<Field, &'static str> {
    let name = typed.to_lowercase().replace('-', "_");
    serde_json::from_value(name.into()).map_err(|_| "use smoking or tobacco_alcohol")
}
