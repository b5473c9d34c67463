//! One row a case: `expected | text`, in a note of 2020-06-15, with ⏎ for a line end.
//! The expectation is the whole result, so a figure that is not listed must not be given.

use smokestream::{
    classify::Classifier,
    domain::{DocumentLabel, Field, Note},
};

use crate::{ENGLISH, SWEDISH, dated};

fn summary(document: &DocumentLabel) -> String {
    let products =
        document.other_products.iter().map(|product| format!("{product:?}").to_lowercase());
    let facts = [
        Some(document.label.to_string()),
        document.never.then(|| "never".to_owned()),
        document.recently_quit.then(|| "recent".to_owned()),
        document.quit_date.map(|date| format!("quit={date}")),
        document.pack_years.map(|figure| {
            format!("py={figure}{}", if document.pack_years_at_least { "+" } else { "" })
        }),
    ];
    facts.into_iter().flatten().chain(products).collect::<Vec<_>>().join(" ")
}

fn check(classifier: &Classifier, table: &str) {
    check_with(classifier, table, summary);
}

fn check_with(classifier: &Classifier, table: &str, summary: fn(&DocumentLabel) -> String) {
    let rows: Vec<_> =
        table.lines().filter(|row| !row.is_empty() && !row.starts_with('#')).collect();
    let mut wrong = Vec::new();
    for row in &rows {
        let (expected, text) = row.split_once(" | ").unwrap();
        let note = match text.replace('⏎', "\n").split_once(" ▸ ") {
            Some(("undated", text)) => Note::of_text(text),
            Some(("smoking", text)) => Note { field: Some(Field::Smoking), ..dated(text) },
            Some(("tobacco_alcohol", text)) => {
                Note { field: Some(Field::TobaccoAlcohol), ..dated(text) }
            }
            Some((kind, _)) => panic!("no such kind of note: {kind}"),
            None => dated(&text.replace('⏎', "\n")),
        };
        let found = summary(&classifier.label(&note).document);
        if found != expected.trim() {
            wrong.push(format!("{row}\n    but got: {found}"));
        }
    }
    assert!(rows.len() > 10 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn layout() {
    check(&ENGLISH, include_str!("cases/layout.txt"));
}

#[test]
fn who_and_whether() {
    check(&ENGLISH, include_str!("cases/who-and-whether.txt"));
}

#[test]
fn time() {
    check(&ENGLISH, include_str!("cases/time.txt"));
}

#[test]
fn amounts() {
    check(&ENGLISH, include_str!("cases/amounts.txt"));
}

#[test]
fn figures() {
    check(&ENGLISH, include_str!("cases/figures.txt"));
}

#[test]
fn hints() {
    check(&ENGLISH, include_str!("cases/hints.txt"));
}

#[test]
fn dictation() {
    check_with(&ENGLISH, include_str!("cases/dictation.txt"), |document| {
        document.label.to_string()
    });
}

#[test]
fn swedish() {
    check(&SWEDISH, include_str!("cases/swedish.txt"));
}

#[test]
fn the_examples_in_the_manual() {
    let rows =
        include_str!("../../docs/classifier.md").lines().filter(|row| row.starts_with("| `"));
    let table: String = rows
        .map(|row| Vec::from_iter(row.split('`')))
        .map(|cells| format!("{} | {}\n", cells[3], cells[1]))
        .collect();
    check_with(&ENGLISH, &table, |document| document.label.to_string());
}
