//! Patients' histories from their notes' text: the documented cases, and model-written charts.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
};

use serde_json::Value;
use smokestream::{
    cohort::{LabelledRow, screen},
    domain::{History, Note, PatientId, Person},
    formats::Decoder,
    ledger::{Chart, Ledger, View},
};

use crate::{ENGLISH, batches::assert_known_failures};

fn charts(notes: impl IntoIterator<Item = Note>) -> HashMap<PatientId, Chart> {
    let mut ledger = Ledger::default();
    for (note, number) in notes.into_iter().zip(0..) {
        LabelledRow::new(&ENGLISH, &note).count(number, |id, event| ledger.add(id, event));
    }
    ledger.into_charts().into_iter().collect()
}

/// The history and the screening result on a day.
fn assess(chart: &Chart, born: &str, as_of: &str) -> (History, &'static str) {
    let (born, as_of) = (born.parse().ok(), as_of.parse().unwrap());
    let view = View { as_of: Some(as_of), keeps_undated: true, born };
    let status = chart.status_in(&PatientId::default(), &view);
    let result = screen(&status, Person { born, ..Person::default() }, as_of).result;
    (status.history, result.as_str())
}

fn as_documented(history: &History, result: &str) -> [String; 5] {
    let pack_years = match (history.pack_years, history.pack_years_range) {
        (_, Some([low, high])) => format!("{low} to {high}"),
        (Some(figure), _) if history.pack_years_at_least => format!("at least {figure}"),
        (figure, _) => figure.map(|it| it.to_string()).unwrap_or_default(),
    };
    let range = history.quit_range.map(|range| match range.earliest {
        Some(earliest) => format!("{earliest} to {}", range.latest.unwrap()),
        None => format!("by {}", range.latest.unwrap()),
    });
    let quit = history.quit_date.map(|date| date.to_string()).or(range).unwrap_or_default();
    let conflicts = Vec::from_iter(history.conflicts.iter().map(|it| <&str>::from(it.kind)));
    [history.status().to_string(), pack_years, quit, conflicts.join(", "), result.to_owned()]
}

#[test]
fn the_documented_cases_hold() {
    let page = fs::read_to_string("docs/history.md").unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Notes |")).skip(2);
    let rows = Vec::from_iter(table.take_while(|line| line.starts_with('|')));
    let mut wrong = Vec::new();
    for row in &rows {
        let cells = Vec::from_iter(row.trim_matches('|').split('|').map(str::trim));
        let notes = cells[0].split("<br>").enumerate().map(|(number, note)| {
            let (month, text) = note.split_once(' ').unwrap();
            let (note_id, date) = (number.to_string(), format!("{month}-01").parse().ok());
            Note { note_id, date, ..Note::of_text(text) }
        });
        let (history, result) =
            assess(&charts(notes)[&PatientId::default()], "1960-01-01", "2025-06-15");
        let found = as_documented(&history, result);
        wrong.extend((found[..] != cells[1..]).then(|| format!("{row}\n  gives {found:?}")));
    }
    assert!(rows.len() > 20 && wrong.is_empty(), "{}", wrong.join("\n"));
}

/// What the chart's writer concluded, and whether the history agrees.
fn checks(chart: &Chart, due: &Value) -> Vec<(&'static str, bool)> {
    let field = |name: &str| due[name].as_str().unwrap();
    let (now, result) = assess(chart, field("birth_date"), field("as_of"));
    let (then, _) = assess(chart, field("birth_date"), field("index_date"));
    let mut checks = vec![
        ("latest", now.status().as_str() == field("now")),
        ("at_index", then.status().as_str() == field("at_index")),
        ("screen", result == field("screen")),
        ("not_ruled_out", result != "does_not_meet" || result == field("screen")),
    ];
    if let Some(figure) = due["pack_years"].as_f64().filter(|figure| *figure > 0.0) {
        checks.push((
            "pack_years",
            now.pack_years.is_some_and(|it| (it - figure).abs() <= 0.15 * figure),
        ));
    }
    if let Some(year) = due["quit_year"].as_i64() {
        checks.push((
            "quit_year",
            now.quit_date.is_some_and(|it| (i64::from(it.year()) - year).abs() <= 1),
        ));
    }
    checks
}

#[test]
fn only_the_known_charts_fail() {
    let mut failures = String::new();
    for set in 1..=7 {
        let read = |name| {
            fs::read_to_string(format!("tests/classifier/charts/{set}-{name}.jsonl")).unwrap()
        };
        let note = |line: &str| Decoder::default().decode(line.as_bytes()).remove(0).unwrap();
        let charts = charts(read("notes").lines().map(note));
        let mut scores = BTreeMap::<_, (u32, u32)>::new();
        for due in read("patients").lines().map(|line| serde_json::from_str::<Value>(line).unwrap())
        {
            let id = due["patient_id"].as_str().unwrap();
            for (name, holds) in checks(&charts[&id.into()], &due) {
                let (right, all) = scores.entry(name).or_default();
                (*right, *all) = (*right + u32::from(holds), *all + 1);
                failures.extend((!holds).then(|| format!("{id} {name}\n")));
            }
        }
        println!("set {set}: {scores:?}");
    }
    assert_known_failures("known-chart-failures.txt", &failures);
}
