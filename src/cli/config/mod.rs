//! Gives every `--option` of every command two more sources. A flag beats the environment, which
//! beats the command's table in the file, which beats the file's top level.

mod environment;
mod file;

use std::{collections::BTreeMap, error::Error as _, ffi::OsString, path::PathBuf};

use clap::{
    Arg, ArgAction, ArgMatches, Command,
    builder::{BoolishValueParser, ValueParser},
    error::{ContextKind, ContextValue, ErrorKind},
};

/// A value for an option, from outside the command line.
struct Setting {
    /// The option's long name.
    option: String,
    values: Vec<String>,
    /// Where it came from, for errors.
    origin: String,
}

pub struct Parsed {
    pub matches: ArgMatches,
    /// `SMOKESTREAM_*` variables that resemble no option.
    pub ignored_variables: Vec<String>,
}

pub fn parse(
    mut root: Command,
    mut line: Vec<OsString>,
    variables: &BTreeMap<String, String>,
) -> Result<Parsed, clap::Error> {
    // Help is answered here, before any configured value has become a default that it would show.
    let typed = root.clone().ignore_errors(true).try_get_matches_from(&line)?;
    let Some((name, typed_options)) = typed.subcommand() else {
        return Ok(Parsed { matches: root.try_get_matches_from(line)?, ignored_variables: vec![] });
    };

    let path = typed.get_one::<PathBuf>("config").cloned();
    let path = path.or_else(|| environment::config_path(variables));
    let mut settings = match path {
        Some(path) => file::read(&path, &root, name).map_err(usage_error)?,
        None => Vec::new(),
    };
    let found = environment::read(variables, &root).map_err(usage_error)?;
    settings.extend(found.settings);

    let command = root.find_subcommand(name).expect("it was just parsed");
    let own: Vec<Arg> = options(&root).chain(options(command)).cloned().collect();
    let mut has_pairs = false;
    for option in own {
        let long = option.get_long().expect("options have long names");
        let layers: Vec<_> = settings.iter().filter(|setting| setting.option == long).collect();
        if takes_pairs(&option) {
            let typed_pairs = typed_options.get_raw(option.get_id().as_str()).into_iter().flatten();
            let typed_pairs: Vec<_> = typed_pairs.map(|pair| pair.to_string_lossy()).collect();
            has_pairs |= !typed_pairs.is_empty();
            let flags = merged_pairs(&layers, &typed_pairs).map(|pair| format!("--{long}={pair}"));
            let at = after_command(&line, name);
            line.splice(at..at, flags.map(OsString::from));
        } else if let Some(setting) = layers.last() {
            let values = checked(&option, setting).map_err(usage_error)?;
            let as_default = |arg: Arg| arg.required(false).default_values(values);
            root = if option.is_global_set() {
                root.mut_arg(option.get_id(), as_default)
            } else {
                root.mut_subcommand(name, |command| command.mut_arg(option.get_id(), as_default))
            };
        }
    }
    let matches = root
        .try_get_matches_from(line)
        .map_err(|error| if has_pairs { without_stray_value(error) } else { error })?;
    Ok(Parsed { matches, ignored_variables: found.ignored })
}

fn usage_error(message: String) -> clap::Error {
    clap::Error::raw(ErrorKind::InvalidValue, message + "\n")
}

fn options(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|arg| arg.get_long().is_some_and(|long| long != "config"))
}

fn all_options(root: &Command) -> impl Iterator<Item = &Arg> {
    options(root).chain(root.get_subcommands().flat_map(options))
}

/// Whether the option is repeated as `NAME=VALUE`. Such options merge by name across the sources.
fn takes_pairs(option: &Arg) -> bool {
    matches!(option.get_action(), ArgAction::Append)
        && option.get_value_names().is_some_and(|names| names.iter().any(|name| name.contains('=')))
}

/// The configured pairs that nothing of a higher rank replaces, lowest rank first.
fn merged_pairs(layers: &[&Setting], typed: &[impl AsRef<str>]) -> impl Iterator<Item = String> {
    let name = |pair: &str| pair.split('=').next().map(str::to_owned);
    let mut merged: Vec<String> = Vec::new();
    for layer in layers {
        merged.retain(|kept| layer.values.iter().all(|pair| name(pair) != name(kept)));
        merged.extend(layer.values.iter().cloned());
    }
    merged.retain(|kept| typed.iter().all(|pair| name(pair.as_ref()) != name(kept)));
    merged.into_iter()
}

/// Before the command's name stand only global options, each of which takes a value.
fn after_command(line: &[OsString], name: &str) -> usize {
    let wants_value = |word: &OsString| {
        word.to_str().is_some_and(|word| word.starts_with("--") && !word.contains('='))
    };
    let before = line.windows(2).position(|pair| pair[1] == name && !wants_value(&pair[0]));
    before.map_or(line.len(), |index| index + 2)
}

/// Runs the option's own parser, so that an error can name the source and leave out the value.
fn checked(option: &Arg, setting: &Setting) -> Result<Vec<String>, String> {
    let Setting { origin, values, .. } = setting;
    if values.len() > 1 && !matches!(option.get_action(), ArgAction::Append) {
        return Err(format!("{origin} takes one value, not a list"));
    }
    let is_switch = matches!(option.get_action(), ArgAction::SetTrue);
    let parser: ValueParser = if is_switch {
        BoolishValueParser::new().into()
    } else {
        option.get_value_parser().clone()
    };
    let alone = Arg::new("value")
        .long("value")
        .value_parser(parser)
        .value_delimiter(option.get_value_delimiter())
        .ignore_case(option.is_ignore_case_set());
    let mut trial = Command::new("").no_binary_name(true).arg(alone);
    let check = |value: &String| match trial.try_get_matches_from_mut([format!("--value={value}")])
    {
        Ok(parsed) if is_switch => Ok((parsed.get_one("value") == Some(&true)).to_string()),
        Ok(_) => Ok(value.clone()),
        Err(_) if is_switch => Err(format!("{origin} is not valid: use true or false")),
        Err(error) => Err(match (error.get(ContextKind::ValidValue), error.source()) {
            (Some(valid), _) => format!("{origin} is not valid: use one of {valid}"),
            (None, Some(reason)) => format!("{origin} is not valid: {reason}"),
            (None, None) => format!("{origin} is not valid"),
        }),
    };
    values.iter().map(check).collect()
}

/// In `-X sasl.password secret`, with its `=` forgotten, the stray word is the password.
fn without_stray_value(mut error: clap::Error) -> clap::Error {
    if error.kind() == ErrorKind::UnknownArgument
        && error.get(ContextKind::InvalidArg).is_some_and(|arg| !arg.to_string().starts_with('-'))
    {
        error.insert(ContextKind::InvalidArg, ContextValue::String("***".to_owned()));
    }
    error
}

/// The known name that `unknown` is probably a slip for.
fn intended(unknown: &str, known: impl Iterator<Item = String>) -> Option<String> {
    let distances = known.map(|name| (strsim::damerau_levenshtein(unknown, &name), name));
    let allowed = if unknown.len() > 5 { 2 } else { 1 };
    distances.min().filter(|(distance, _)| *distance <= allowed).map(|(_, name)| name)
}

#[cfg(test)]
mod tests;
