use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::site;
use crate::support::{Folder, Ran};

/// A site with `rows.csv`, which has so many rows of each gold and guessed label.
fn site_with(cells: &[(&str, &str, usize)]) -> Folder {
    let rows = cells.iter().map(|(gold, guess, count)| format!("{gold},{guess}\n").repeat(*count));
    let site = site();
    site.write("rows.csv", format!("gold,guess\n{}", rows.collect::<String>()));
    site
}

const GUESSES: &str = "evaluate rows.csv --gold gold --predicted guess";

fn rounded(value: &Value, places: usize) -> String {
    format!("{:.places$}", value.as_f64().unwrap())
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

#[test]
fn table_1_of_sohn_and_savova_gives_their_table_2() {
    let site = site_with(&[
        ("past_smoker", "past_smoker", 15),
        ("past_smoker", "current_smoker", 4),
        ("current_smoker", "current_smoker", 12),
        ("smoker", "current_smoker", 2),
        ("non_smoker", "past_smoker", 1),
        ("non_smoker", "current_smoker", 4),
        ("non_smoker", "non_smoker", 61),
        ("unknown", "unknown", 230),
    ]);
    let result = site.json(GUESSES);
    for (pointer, expected) in [
        ("/classes/past_smoker", ["0.938", "0.789", "0.857"]),
        ("/classes/current_smoker", ["0.545", "1.000", "0.706"]),
        ("/classes/smoker", ["0.000", "0.000", "0.000"]),
        ("/classes/non_smoker", ["1.000", "0.924", "0.961"]),
        ("/classes/unknown", ["1.000", "1.000", "1.000"]),
        ("/macro", ["0.697", "0.743", "0.705"]),
        ("/micro", ["0.967", "0.967", "0.967"]),
    ] {
        let scores = result.pointer(pointer).unwrap();
        assert_eq!(["precision", "recall", "f1"].map(|name| rounded(&scores[name], 3)), expected);
    }
    assert_eq!(rounded(&result["macro"]["f1_of_means"], 3), "0.719");
    assert_eq!(rounded(&result["accuracy"], 3), "0.967");
    assert_eq!(result["confusion"]["non_smoker"]["current_smoker"], 4);
    assert_eq!(result["error_cost"], 120.0);
    assert!(result.get("roc").is_none(), "a column of labels has no scores to rank by");

    let Ran { stdout: text, .. } = site.run(GUESSES).ok();
    assert!(text.contains("0.705 (") && text.contains("0.719 ("), "{text}");
}

#[test]
fn the_sensitivities_of_caccamisi_et_al_give_their_odds_ratios() {
    for (found, expected) in [(981, "8.85"), (793, "7.63")] {
        let site = site_with(&[
            ("current_smoker", "current_smoker", found),
            ("current_smoker", "non_smoker", 1000 - found),
        ]);
        assert_eq!(rounded(&site.json(GUESSES)["bias"]["odds_ratio"], 2), expected);
    }
}

#[test]
fn a_cost_file_changes_the_error_cost() {
    let site = site_with(&[("unknown", "smoker", 3), ("smoker", "unknown", 1)]);
    assert_eq!(site.json(GUESSES)["error_cost"], 7.0);
    site.write("costs.toml", "[unknown]\nsmoker = 10\n");
    assert_eq!(site.json(&format!("{GUESSES} --costs costs.toml"))["error_cost"], 31.0);
}

#[test]
fn rows_can_be_skipped_grouped_and_scored_as_another_label() {
    let site = site();
    let rows = [
        json!({"text": "Current smoker.", "gold": "current_smoker", "ward": "a", "odd": false}),
        json!({"text": "History of tobacco use.", "gold": "current_smoker", "ward": "b"}),
        json!({"text": "Never smoked.", "gold": "non_smoker", "ward": "b"}),
        json!({"text": "Never smoked.", "gold": "past_smoker", "odd": true}),
        json!({"text": "Never smoked.", "gold": null}),
    ];
    site.write("rows.jsonl", lines(&rows));
    let line = "evaluate rows.jsonl --gold gold --skip-if odd --by ward";
    let result = site.json(line);
    assert_eq!(["rows", "rows_skipped", "rows_without_gold"].map(|key| &result[key]), [3, 1, 1]);
    assert_eq!(["a", "b"].map(|ward| &result["groups"][ward]["accuracy"]), [1.0, 0.5]);
    assert!(result.get("errors").is_none(), "note text is printed only on request");

    assert!(!site.run(line).ok().stderr.contains("warning"));
    let misspelt = site.run("evaluate rows.jsonl --gold gold --skip-if od --by wrd").ok().stderr;
    assert!(misspelt.contains("value in \"od\"") && misspelt.contains("value in \"wrd\""));

    let result = site.json(&format!("{line} --score-as smoker=current_smoker"));
    assert_eq!([&result["accuracy"], &result["roc"]["area"]], [1.0, 1.0]);
    assert_eq!(site.json(&format!("{line} --rules-only"))["classes"]["non_smoker"]["f1"], 1.0);
}

#[test]
fn amounts_are_scored_only_in_files_that_give_them() {
    let site = site();
    let row = |text: &str, extra: Value| {
        let mut row = json!({"text": text, "gold": "past_smoker"});
        row.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        row
    };
    let full = "Former smoker, 30 pack-years, quit in 2005.";
    let rows = [
        row(full, json!({"pack_years": 31, "quit_year": 2006})),
        row(full, json!({"pack_years_range": [10, 20], "quit_year": 2005})),
        row("Former smoker.", json!({"pack_years": 5})),
        row(full, json!({})),
    ];
    site.write("with.jsonl", lines(&rows)).write("without.jsonl", lines(&rows[3..]));
    let result = site.json("evaluate with.jsonl without.jsonl --gold gold --errors");
    let counts =
        |amount: &str| ["within", "wrong", "missed", "invented"].map(|it| &result[amount][it]);
    assert_eq!(counts("pack_years"), [1, 1, 1, 1]);
    assert_eq!(counts("quit_year"), [2, 0, 0, 1]);
    assert_eq!(result["errors"].as_array().unwrap().len(), 3);
}

/// One error, whose every column holds markup and a terminal command.
fn site_with_markup() -> Folder {
    let odd = "<script>å</script>\u{1b}[2J";
    let row = json!({"note_id": "<i>", "text": format!("Current smoker {odd}"), "gold": "unknown", "ward": odd});
    let site = site();
    site.write("rows.jsonl", lines(&[row]));
    site
}

#[test]
fn note_text_stays_text_on_the_page_and_in_the_terminal() {
    let site = site_with_markup();
    let Ran { stdout: text, stderr: log, .. } =
        site.run("evaluate rows.jsonl --gold gold --by ward --errors --html page.html").ok();
    assert!(text.contains("rows.jsonl:1 <i>: gold unknown, predicted current_smoker"), "{text}");
    assert!(text.contains("Current smoker <script>") && !text.contains('\u{1b}'), "{text}");
    assert!(!log.contains("script"), "{log}");

    let page = site.text_of("page.html");
    assert!(page.contains("This page holds note text") && page.contains("&lt;script&gt;å"));
    let page = page.replacen(r##"href="#scores""##, "", 1);
    assert!(["<script", "<i>", "src=", "href=", "url("].iter().all(|it| !page.contains(it)));
    assert_eq!(site.file("page.html").metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn the_page_marks_the_deciding_words() {
    let site = site_with_markup();
    site.run("evaluate rows.jsonl --gold gold --html page.html").ok();
    let page = site.text_of("page.html");
    let error = page.split_once("<article>").unwrap().1;
    let marked = error.split("<mark>").skip(1).map(|rest| rest.split_once("</mark>").unwrap().0);
    assert!(marked.collect::<String>().contains("smoker"), "{error}");
}

#[test]
fn a_missing_or_misnamed_prediction_is_refused() {
    site_with(&[("smoker", "smoker", 1), ("smoker", "", 1)]).refuse(GUESSES, "rows.csv:3");
    site_with(&[("smoker", "secret", 12)]).refuse(GUESSES, "and 2 more");
    site_with(&[]).refuse(&format!("{GUESSES} --score-as smoker"), "with = between");
}
