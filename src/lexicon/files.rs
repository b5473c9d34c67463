//! The lexicon's TOML files: shipped ones first, then a site's on top.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, bail, ensure};
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::Reach;
use crate::{
    domain::Label,
    text::{Concept, Concepts},
};

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/lexicons");

const LARGEST_FILE: u64 = 4 << 20;

const NEED_VALUES: Concepts = {
    use Concept::*;
    Concepts::of(&[
        Number,
        Vague,
        Extra,
        TimeUnit,
        PerTime,
        CountUnit,
        Month,
        Season,
        RelativeYear,
        Recently,
    ])
};

/// Phrases that share a meaning.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// What labels cite.
    pub id: String,
    #[serde(default)]
    means: Vec<Concept>,
    #[serde(default)]
    pub(super) phrases: Vec<String>,
    /// Phrases with a figure each.
    #[serde(default)]
    pub(super) values: BTreeMap<String, f32>,
    /// A text that uses the rule.
    #[serde(default)]
    pub example: String,
    /// The example's label, where any quit is past.
    pub label: Option<Label>,
    /// Switches off the shipped rule with this id.
    #[serde(default)]
    disabled: bool,
    #[serde(skip)]
    file: String,
    #[serde(skip)]
    pub from_site: bool,
}

impl Rule {
    pub fn concepts(&self) -> Concepts {
        Concepts::of(&self.means)
    }

    pub fn origin(&self) -> String {
        format!("{}, rule `{}`", self.file, self.id)
    }

    fn check(&self) -> anyhow::Result<()> {
        ensure!(!self.means.is_empty(), "it needs `means`, a list of concepts");
        ensure!(self.phrases.len() + self.values.len() > 0, "it needs `phrases` or `values`");
        ensure!(
            !self.example.trim().is_empty(),
            "it needs an `example` that uses one of its phrases"
        );
        ensure!(
            !self.concepts().has(NEED_VALUES) || self.phrases.is_empty(),
            "its concept needs a figure for each phrase: use `values` instead of `phrases`"
        );
        ensure!(
            self.values.values().all(|value| (0.0..1e6).contains(value)),
            "its values must lie from 0 to a million"
        );
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    /// Use none of the shipped rules.
    #[serde(default)]
    standalone: bool,
    quit_months: Option<u32>,
    negation_reach: Option<usize>,
    answer_reach: Option<usize>,
    #[serde(default)]
    stems: Vec<String>,
    #[serde(default)]
    misspelt: Vec<String>,
    #[serde(default)]
    plain_letters: BTreeMap<char, char>,
    /// Left unparsed, so that an error can name the rule.
    #[serde(default)]
    rule: Vec<toml::Table>,
}

/// All files, merged.
#[derive(Default)]
pub struct Source {
    pub quit_months: u32,
    pub negation_reach: Reach,
    pub stems: Vec<String>,
    pub misspelt: Vec<String>,
    pub plain_letters: BTreeMap<char, char>,
    pub rules: Vec<Rule>,
    pub fingerprint: [u8; 32],
}

pub fn load(language: &str, site: Option<&Path>) -> anyhow::Result<Source> {
    let mut hash = Sha256::new();
    let mut parse = |(name, text): (String, String)| {
        hash.update(&text);
        let file: File =
            toml::from_str(&text).with_context(|| format!("cannot read lexicon file {name}"))?;
        anyhow::Ok((name, file))
    };
    let site_texts =
        site.map(|directory| site_files(directory, language)).transpose()?.unwrap_or_default();
    let site_files: Vec<_> = site_texts.into_iter().map(&mut parse).collect::<Result<_, _>>()?;
    let languages = shipped_languages();
    ensure!(
        site.is_some() || languages.iter().any(|known| known == language),
        "no lexicon for language `{language}`: use {}, or give your own with --lexicon",
        languages.join(" or ")
    );
    let mut shipped = Vec::new();
    if !site_files.iter().any(|(_, file)| file.standalone) {
        shipped = shipped_files(language).into_iter().map(&mut parse).collect::<Result<_, _>>()?;
    }
    let mut source = Source { fingerprint: hash.finalize().into(), ..Source::default() };
    for (files, from_site) in [(shipped, false), (site_files, true)] {
        for (name, file) in files {
            source.merge(&name, file, from_site)?;
        }
    }
    Ok(source)
}

fn toml_texts(directory: &Dir) -> Vec<(String, String)> {
    let files = directory.files().filter(|file| is_toml(file.path()));
    let mut texts: Vec<_> = files
        .map(|file| {
            (
                format!("lexicons/{}", file.path().display()),
                file.contents_utf8().unwrap_or_default().to_owned(),
            )
        })
        .collect();
    texts.sort();
    texts
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// The language's own files, after the punctuation and numerals that all languages share.
fn shipped_files(language: &str) -> Vec<(String, String)> {
    let mut texts = toml_texts(&SHIPPED);
    texts.extend(SHIPPED.get_dir(language).map(toml_texts).unwrap_or_default());
    texts
}

/// The files of `directory`, or of its folder for `language` if it has one.
fn site_files(directory: &Path, language: &str) -> anyhow::Result<Vec<(String, String)>> {
    let own = directory.join(language);
    let directory = if own.is_dir() { &own } else { directory };
    let unreadable = |path: &Path| format!("cannot read the lexicon at {}", path.display());
    let mut texts = Vec::new();
    for entry in fs::read_dir(directory).with_context(|| unreadable(directory))? {
        let path = entry.with_context(|| unreadable(directory))?.path();
        if is_toml(&path) {
            let size = fs::metadata(&path).with_context(|| unreadable(&path))?.len();
            ensure!(
                size <= LARGEST_FILE,
                "{} is over the 4 MiB limit of a lexicon file",
                path.display()
            );
            let text = fs::read_to_string(&path).with_context(|| unreadable(&path))?;
            texts.push((path.display().to_string(), text));
        }
    }
    ensure!(!texts.is_empty(), "{} holds no .toml file; see docs/lexicons.md", directory.display());
    texts.sort();
    Ok(texts)
}

impl Source {
    fn merge(&mut self, name: &str, file: File, from_site: bool) -> anyhow::Result<()> {
        self.quit_months = file.quit_months.unwrap_or(self.quit_months);
        let reach = &mut self.negation_reach;
        reach.forward = file.negation_reach.unwrap_or(reach.forward);
        reach.backward = file.answer_reach.unwrap_or(reach.backward);
        self.stems.extend(file.stems);
        self.misspelt.extend(file.misspelt);
        self.plain_letters.extend(file.plain_letters);
        for (index, table) in file.rule.into_iter().enumerate() {
            let origin = match table.get("id").and_then(toml::Value::as_str) {
                Some(id) => format!("{name}, rule `{id}`"),
                None => format!("{name}, rule number {}", index + 1),
            };
            let rule = Rule {
                file: name.to_owned(),
                from_site,
                ..table.try_into().context(origin.clone())?
            };
            self.add(rule).context(origin)?;
        }
        Ok(())
    }

    fn add(&mut self, rule: Rule) -> anyhow::Result<()> {
        match self.rules.iter().position(|known| known.id == rule.id) {
            Some(at) if self.rules[at].from_site == rule.from_site => {
                bail!("{} already has this id", self.rules[at].file)
            }
            Some(at) => drop(self.rules.remove(at)),
            None => {
                ensure!(!rule.disabled, "no shipped rule has this id, so it cannot be disabled")
            }
        }
        if !rule.disabled {
            rule.check()?;
            self.rules.push(rule);
        }
        Ok(())
    }
}

/// The languages that need no `--lexicon`.
fn shipped_languages() -> Vec<String> {
    let names = SHIPPED.dirs().filter_map(|directory| directory.path().to_str());
    // A language code has no hyphen; other folders are for `--lexicon`.
    names.filter(|name| !name.contains('-')).map(str::to_owned).collect()
}
