//! Reports as single pages with no scripts and nothing to fetch. maud escapes all that is spliced in.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{
    charts,
    tables::{self, Figure, Table},
};
use crate::learn::{
    compare::Comparison,
    evaluate::{Evaluation, Mistake},
};

/// A text no longer than this is shown at once, and a longer one on request.
const SHORT_TEXT_BYTES: usize = 400;
const LONGEST_TEXT_CHARS: usize = 20_000;

/// `subject` says what was scored.
pub fn evaluation(evaluation: &Evaluation, subject: &str) -> String {
    let mut mistakes: Vec<&Mistake> = evaluation.mistakes.iter().collect();
    mistakes.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    let content = html! {
        p.warning { strong { "This page holds note text." } " Store and share it as you would patient records." }
        (figures(&tables::figures(evaluation)))
        section {
            h2 { "Errors (" (mistakes.len()) ")" }
            @if !mistakes.is_empty() {
                p.note {
                    "The costliest come first, with the " mark { "deciding words" } " marked. "
                    a href="#scores" { "The scores follow them." }
                }
            }
            @for it in mistakes { (mistake(it)) }
        }
        div.columns #scores {
            section { h2 { "Confusion matrix" } (charts::heat_map(&evaluation.metrics.confusion)) }
            @if let Some(roc) = &evaluation.roc { section { h2 { "ROC curves" } (charts::roc(roc)) } }
        }
        (table(&tables::scores(&evaluation.metrics)))
        @for detail in tables::details(evaluation) { (table(&detail)) }
    };
    page("Evaluation", subject, &content)
}

pub fn comparison(comparison: &Comparison, subject: &str) -> String {
    let best = &comparison.models[0];
    let headline = [
        ("Lowest error cost", tables::plain(best.error_cost), tables::model_name(best)),
        (
            "Its accuracy",
            format!("{:.3}", best.accuracy),
            format!("on {} rows", comparison.test_rows),
        ),
    ];
    let content = html! {
        (figures(&headline))
        (table(&tables::errors("Errors of the best model", &best.confusion)))
        div.columns {
            section { h2 { "Error cost: lower is better" } (charts::ranking(&comparison.models)) }
            section {
                h2 { "Confusion matrix of the best model" }
                (charts::heat_map(&best.confusion))
                h2 { "Settings" }
                dl {
                    dt { "bigrams" } dd { "Pairs of neighbouring words are features, beside single words." }
                    dt { "frequency" } dd { "A text counts as often as it occurs, and not once." }
                    dt { "selection" } dd { "Only features with enough information gain are kept." }
                }
                p.note { "This page holds no note text." }
            }
        }
        (table(&tables::ranking(comparison)))
    };
    page("Model comparison", subject, &content)
}

fn page(title: &str, subject: &str, content: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                meta name="viewport" content="width=device-width, initial-scale=1";
                // Browsers translate a page by sending its text away.
                meta name="google" content="notranslate";
                title { (title) " · smokestream" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { main { h1 { (title) } p.note { (subject) } (content) } }
        }
    };
    page.into_string()
}

fn figures(figures: &[Figure]) -> Markup {
    html! {
        div.figures {
            @for (name, value, context) in figures { div { (name) strong { (value) } small { (context) } } }
        }
    }
}

fn table(table: &Table) -> Markup {
    let is_number = |column| column >= table.first_number;
    html! {
        section {
            h2 { (table.title) }
            div.scroll { table.lined {
                thead { tr {
                    @for (at, cell) in table.header.iter().enumerate() { th.number[is_number(at)] scope="col" { (cell) } }
                } }
                tbody { @for row in &table.rows { tr {
                    @for (at, cell) in row.iter().enumerate() { td.number[is_number(at)] { (cell) } }
                } } }
            } }
            @if !table.note.is_empty() { p.note { (table.note) } }
        }
    }
}

fn mistake(mistake: &Mistake) -> Markup {
    let text = mistake.text.expose();
    let quoted_whole = mistake.sentences.iter().any(|it| it.text.expose().trim() == text.trim());
    html! {
        article {
            header {
                span { "gold " (charts::label(mistake.gold)) " predicted " (charts::label(mistake.predicted)) }
                small { (mistake.patient_id) (mistake.note_id) " " (mistake.place) " · cost " (tables::plain(mistake.cost)) }
            }
            @for fault in tables::other_faults(mistake) { p { (fault) } }
            @for sentence in &mistake.sentences {
                blockquote {
                    @for (piece, is_cue) in tables::pieces(sentence.text.expose(), &sentence.cues) {
                        @if is_cue { mark { (piece) } } @else { (piece) }
                    }
                }
                small {
                    (sentence.label) " by " code { (sentence.rule) }
                    @if !sentence.source.is_empty() { " in " (sentence.source) }
                    @if !sentence.features.is_empty() { ": " (tables::top_features(&sentence.features)) }
                }
            }
            @if mistake.sentences.is_empty() && (1..=SHORT_TEXT_BYTES).contains(&text.len()) {
                blockquote { (text) }
            } @else if !quoted_whole && !text.is_empty() {
                details { summary { "The note" } blockquote { (tables::opening(text, LONGEST_TEXT_CHARS)) } }
            }
        }
    }
}
