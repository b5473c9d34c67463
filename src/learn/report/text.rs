//! Reports for a terminal.

use std::io::{self, Write};

use console::{Alignment, measure_text_width, pad_str, style};

use super::tables::{self, Table};
use crate::learn::{
    compare::Comparison,
    evaluate::{Evaluation, Mistake},
    score::metrics::Metrics,
    train::{Fit, Part, Summary},
};

/// How much of a note to show when no sentence in it was labelled.
const OPENING_CHARS: usize = 300;

pub fn evaluation(out: &mut dyn Write, evaluation: &Evaluation) -> io::Result<()> {
    for (name, value, context) in tables::figures(evaluation) {
        writeln!(out, "{name:<10}  {}  ({context})", style(value).bold())?;
    }
    let metrics = &evaluation.metrics;
    let first = [tables::confusion(&metrics.confusion), tables::scores(metrics)];
    first.iter().chain(&tables::details(evaluation)).try_for_each(|it| {
        writeln!(out)?;
        table(out, it)
    })
}

pub fn mistakes(out: &mut dyn Write, mistakes: &[Mistake]) -> io::Result<()> {
    for mistake in mistakes {
        let Mistake { place, note_id, patient_id, gold, predicted, .. } = mistake;
        let heading = inert(format!("{place} {patient_id}{note_id}").trim_end());
        writeln!(out, "{}: gold {gold}, predicted {predicted}", style(heading).bold())?;
        for fault in tables::other_faults(mistake) {
            writeln!(out, "  {fault}")?;
        }
        for sentence in &mistake.sentences {
            let source = match &*sentence.source {
                "" => String::new(),
                source => format!(" in {}", inert(source)),
            };
            write!(out, "  {} by {}{source}: ", sentence.label, inert(&sentence.rule))?;
            for (piece, is_cue) in tables::pieces(sentence.text.expose(), &sentence.cues) {
                let piece = style(inert(piece));
                write!(out, "{}", if is_cue { piece.bold().underlined() } else { piece })?;
            }
            writeln!(out)?;
            if !sentence.features.is_empty() {
                writeln!(out, "    {}", inert(&tables::top_features(&sentence.features)))?;
            }
        }
        if mistake.sentences.is_empty() && !mistake.text.expose().is_empty() {
            writeln!(out, "  {}", inert(&tables::opening(mistake.text.expose(), OPENING_CHARS)))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub fn training(out: &mut dyn Write, part: Part, summary: &Summary) -> io::Result<()> {
    let Fit { distinct_rows, conflicting_rows, unused_rows, features, solver, keywords } =
        summary.fit;
    let name = style(part.name()).bold();
    writeln!(
        out,
        "{name} model: {distinct_rows} distinct rows, {features} features, {} solver",
        solver.name()
    )?;
    for (what, count) in [
        ("New keywords", keywords),
        ("Rows given several labels, and trained on the commonest", conflicting_rows),
        (
            "Rows left out, since no keyword or shared shorthand in them could teach the model",
            unused_rows,
        ),
    ] {
        if count > 0 {
            writeln!(out, "{what}: {count}")?;
        }
    }
    let accuracy = |it: &Metrics| tables::with_interval(it.accuracy, it.accuracy_ci95);
    writeln!(out, "Accuracy before: {}", accuracy(&summary.before))?;
    let Some(metrics) = &summary.cross_validation else { return Ok(()) };
    writeln!(
        out,
        "Accuracy after:  {}, by {}-fold cross-validation\n",
        accuracy(metrics),
        summary.folds
    )?;
    table(out, &tables::scores(metrics))?;
    writeln!(out)
}

pub fn comparison(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    table(out, &tables::ranking(comparison))
}

fn table(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    let lines: Vec<Vec<String>> = [&table.header]
        .into_iter()
        .chain(&table.rows)
        .map(|row| row.iter().map(|cell| inert(cell)).collect())
        .collect();
    let width = |column: usize| lines.iter().map(|row| measure_text_width(&row[column])).max();
    let widths: Vec<usize> = (0..table.header.len()).filter_map(width).collect();
    writeln!(out, "{}", style(table.title).bold())?;
    for row in &lines {
        for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
            let side = if column < table.first_number { Alignment::Left } else { Alignment::Right };
            write!(out, "  {}", pad_str(cell, width, side, None))?;
        }
        writeln!(out)?;
    }
    if table.note.is_empty() { Ok(()) } else { writeln!(out, "  {}", table.note) }
}

/// Spells out control characters, so that text from a file cannot drive the terminal.
fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
