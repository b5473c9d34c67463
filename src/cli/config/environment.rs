//! `SMOKESTREAM_STATE_DIR` sets `--state-dir`, and `SMOKESTREAM_KAFKA_SASL_PASSWORD` one pair of `--kafka`.

use std::{collections::BTreeMap, path::PathBuf};

use clap::Command;

use super::{Setting, all_options, intended, takes_pairs};

const PREFIX: &str = "SMOKESTREAM_";

#[derive(Default)]
pub struct Found {
    pub settings: Vec<Setting>,
    pub ignored: Vec<String>,
}

pub fn config_path(variables: &BTreeMap<String, String>) -> Option<PathBuf> {
    variables.get("SMOKESTREAM_CONFIG").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// A misspelt option is refused. Other names are only reported, since the environment is shared.
pub fn read(variables: &BTreeMap<String, String>, root: &Command) -> Result<Found, String> {
    let longs = || all_options(root).filter_map(|option| option.get_long());
    let mut found = Found::default();
    for (variable, value) in variables {
        let Some(name) = variable.strip_prefix(PREFIX) else { continue };
        if value.is_empty() || name == "CONFIG" {
            continue;
        }
        let setting = |option: &str, value: String| Setting {
            option: option.to_owned(),
            values: vec![value],
            origin: variable.clone(),
        };
        if let Some(long) = longs().find(|long| shouted(long) == name) {
            found.settings.push(setting(long, value.clone()));
        } else if is_kubernetes_service_link(variable, value) {
            continue;
        } else if let Some((long, key)) = pair_named(name, root) {
            found.settings.push(setting(long, format!("{key}={value}")));
        } else if let Some(meant) = intended(name, longs().chain(["config"]).map(shouted)) {
            return Err(format!("{variable} is not a setting; did you mean {PREFIX}{meant}?"));
        } else {
            found.ignored.push(variable.clone());
        }
    }
    Ok(found)
}

fn shouted(long: &str) -> String {
    long.to_ascii_uppercase().replace('-', "_")
}

fn pair_named<'a>(name: &str, root: &'a Command) -> Option<(&'a str, String)> {
    all_options(root).filter(|option| takes_pairs(option)).find_map(|option| {
        let long = option.get_long()?;
        let key = name.strip_prefix(&shouted(long))?.strip_prefix('_')?.to_ascii_lowercase();
        Some((long, if long == "kafka" { key.replace('_', ".") } else { key }))
    })
}

/// Kubernetes sets these for every Service, also for one named `smokestream-kafka`.
fn is_kubernetes_service_link(variable: &str, value: &str) -> bool {
    ["_SERVICE_HOST", "_SERVICE_PORT", "_PORT_"].iter().any(|part| variable.contains(part))
        || (variable.ends_with("_PORT") && value.starts_with("tcp://"))
}
