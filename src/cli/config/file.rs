//! The TOML file. It may hold passwords, so errors name keys and lines but quote no value.

use std::{fs, path::Path};

use clap::{Arg, Command};
use toml::{Table, Value};

use super::{Setting, all_options, intended, options, takes_pairs};

/// The settings for the command `running`, lowest rank first. Other commands' keys are checked too.
pub fn read(path: &Path, root: &Command, running: &str) -> Result<Vec<Setting>, String> {
    let file = path.display();
    let text = fs::read_to_string(path).map_err(|error| format!("cannot read {file}: {error}"))?;
    let top: Table = text.parse().map_err(|error: toml::de::Error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start).min(text.len())];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        format!("{file}, line {line}, is not valid TOML: {}", error.message())
    })?;

    let (mut shared, mut own) = (Vec::new(), Vec::new());
    for (key, value) in &top {
        if let (Some(command), Value::Table(table)) = (root.find_subcommand(key), value) {
            let known: Vec<_> = options(root).chain(options(command)).collect();
            for (inner, value) in table {
                let setting = setting(inner, value, &known, format!("{key}.{inner} in {file}"))?;
                own.extend((key == running).then_some(setting));
            }
        } else {
            let known: Vec<_> = all_options(root).collect();
            shared.push(setting(key, value, &known, format!("{key} in {file}"))?);
        }
    }
    shared.extend(own);
    Ok(shared)
}

fn setting(key: &str, value: &Value, known: &[&Arg], origin: String) -> Result<Setting, String> {
    let long = key.replace('_', "-");
    let Some(option) = known.iter().find(|option| option.get_long() == Some(&long)) else {
        let longs = known.iter().filter_map(|option| option.get_long()).map(str::to_owned);
        return Err(match intended(&long, longs) {
            Some(meant) => format!("{origin} is not a setting; did you mean {meant}?"),
            None => format!("{origin} is not a setting; keys are the option names in --help"),
        });
    };
    let values = match value {
        Value::Table(table) if takes_pairs(option) => pairs("", table),
        Value::Array(items) => items.iter().map(scalar).collect(),
        single => scalar(single).map(|value| vec![value]),
    };
    match values {
        Some(values) => Ok(Setting { option: long, values, origin }),
        None => Err(format!("{origin} must hold text, a number, true or false")),
    }
}

/// TOML reads an unquoted `sasl.password` as nested tables; this joins the name again.
fn pairs(prefix: &str, table: &Table) -> Option<Vec<String>> {
    let mut flat = Vec::new();
    for (key, value) in table {
        match value {
            Value::Table(inner) => flat.extend(pairs(&format!("{prefix}{key}."), inner)?),
            single => flat.push(format!("{prefix}{key}={}", scalar(single)?)),
        }
    }
    Some(flat)
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Datetime(moment) => Some(moment.to_string()),
        Value::Array(_) | Value::Table(_) => None,
        number_or_switch => Some(number_or_switch.to_string()),
    }
}
