use std::{fmt::Write, process::ExitCode};

use chrono::NaiveDate;
use console::style;

use super::{args::ClassifierArgs, readable::colour};
use crate::{
    classify::{ExplainedSentence, Explanation},
    domain::{Field, Note},
    formats::read_body,
};

#[derive(clap::Args)]
pub struct Args {
    /// The text to label
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// The note's date, against which quit dates are resolved
    #[arg(long, value_name = "YYYY-MM-DD")]
    date: Option<NaiveDate>,
    /// Read the text as the value of a form field
    #[arg(long, value_parser = ["smoking", "tobacco_alcohol"])]
    field: Option<String>,
    #[command(flatten)]
    classifier: ClassifierArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let text = read_body(args.text)?;
    let field: Option<Field> = serde_json::from_value(args.field.into())?;
    let note = Note { date: args.date, field, ..Note::of_text(&text) };
    print!("{}", report(&text, &args.classifier.load()?.explain(&note))?);
    Ok(ExitCode::SUCCESS)
}

fn report(text: &str, explanation: &Explanation) -> anyhow::Result<String> {
    let document = &explanation.document;
    let mut out = format!("{}\n", colour(document.label).bold().apply_to(document.label));
    let products = serde_json::to_string(&document.other_products)?.replace(['[', ']', '"'], "");
    for fact in [
        document.confidence.map(|confidence| format!("confidence: {confidence}")),
        document.never.then(|| "never smoked".to_owned()),
        document.recently_quit.then(|| "has quit, but within --quit-months".to_owned()),
        document.quit_date.map(|date| format!("quit date: {date}")),
        crate::cohort::words::pack_years(
            document.pack_years,
            document.pack_years_at_least,
            document.pack_years_range,
        )
        .map(|figure| format!("pack-years: {figure}")),
        (!products.is_empty()).then(|| format!("not counted as smoking: {products}")),
        explanation.sentences.is_empty().then(|| "no sentence speaks of smoking".to_owned()),
    ] {
        fact.map(|fact| writeln!(out, "  {fact}")).transpose()?;
    }
    for sentence in &explanation.sentences {
        writeln!(out, "\n  {}", highlighted(text, sentence))?;
        writeln!(
            out,
            "    {} by {}",
            colour(sentence.label).apply_to(sentence.label),
            sentence.rule
        )?;
        for finding in &sentence.findings {
            let cue = printable(&text[finding.cue.clone()]);
            let line = format!("{} at \"{cue}\": {}", finding.id, finding.meaning);
            writeln!(out, "    {}", style(line).dim())?;
        }
        if let Some((label, chance)) = sentence.network.iter().max_by(|a, b| a.1.total_cmp(b.1)) {
            writeln!(out, "    {}", style(format!("network: {label} {chance:.2}")).dim())?;
        }
        for (feature, weight) in &sentence.features {
            writeln!(out, "    {}", style(format!("{weight:+.2} {}", printable(feature))).dim())?;
        }
    }
    Ok(out)
}

/// The deciding words in colour or, where there is none, in brackets.
fn highlighted(text: &str, sentence: &ExplainedSentence) -> String {
    let mut shown = String::new();
    let mut at = sentence.span.start;
    for cue in sentence
        .cues
        .iter()
        .filter(|cue| cue.start >= sentence.span.start && cue.end <= sentence.span.end)
    {
        let words = printable(&text[cue.clone()]);
        shown += &printable(&text[at..cue.start]);
        shown += &match console::colors_enabled() {
            true => colour(sentence.label).bold().underlined().apply_to(words).to_string(),
            false => format!("[{words}]"),
        };
        at = cue.end;
    }
    shown + &printable(&text[at..sentence.span.end])
}

/// A note must not be able to move the cursor or retitle the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
