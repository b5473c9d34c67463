//! What a report says, in a form that both the terminal and the page show.

use crate::{
    domain::Label,
    learn::{
        compare::{Algorithm, Comparison, Entry},
        evaluate::{Evaluation, Mistake, WrongAmount},
        score::{
            Confusion,
            amounts::{Amount, Unit},
            bias::Observed,
            metrics::{Estimate, Interval, Metrics},
        },
    },
};

const ABSENT: &str = "-";

pub struct Table {
    pub title: &'static str,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// The columns from this one on hold numbers.
    pub first_number: usize,
    pub note: String,
}

impl Table {
    fn new(title: &'static str, header: &[&str], rows: Vec<Vec<String>>) -> Self {
        let header = header.iter().map(ToString::to_string).collect();
        Self { title, header, rows, first_number: 1, note: String::new() }
    }
}

/// A headline figure: its name, value and context.
pub type Figure = (&'static str, String, String);

fn decimals(value: f64) -> String {
    format!("{value:.3}")
}

fn or_absent(value: Option<f64>) -> String {
    value.map_or(ABSENT.to_owned(), decimals)
}

/// A whole number, or up to two decimals.
pub fn plain(value: f64) -> String {
    ((value * 100.0).round() / 100.0).to_string()
}

pub fn with_interval(value: f64, [low, high]: Interval) -> String {
    format!("{value:.3} ({low:.3}-{high:.3})")
}

pub fn figures(evaluation: &Evaluation) -> Vec<Figure> {
    let metrics = &evaluation.metrics;
    let [low, high] = metrics.accuracy_ci95;
    let (right, rows, cost) = (metrics.confusion.correct(), metrics.rows, evaluation.error_cost);
    let unit = if evaluation.unit == Unit::Patient { "patient" } else { "row" };
    let accuracy = format!("{right} of {rows} {unit}s; 95% CI {low:.3}-{high:.3}");
    let mut figures = Vec::from_iter(evaluation.sample.as_ref().map(|sample| {
        let [low, high] = sample.accuracy_ci95;
        let context = format!("weighted to all {} notes; 95% CI {low:.3}-{high:.3}", sample.notes);
        ("Accuracy", decimals(sample.accuracy), context)
    }));
    let name = if figures.is_empty() { "Accuracy" } else { "Unweighted" };
    figures.push((name, decimals(metrics.accuracy), accuracy));
    figures.extend(evaluation.screening.as_ref().map(|it| {
        let context = format!(
            "{} of {} patients; {} wrongly ruled out",
            it.right, it.patients, it.wrongly_ruled_out
        );
        ("Screening", decimals(it.right as f64 / it.patients as f64), context)
    }));
    figures.push(("Error cost", plain(cost), format!("{:.3} a {unit}", cost / rows as f64)));
    figures.extend(evaluation.roc.as_ref().map(|roc| {
        ("ROC area", decimals(roc.area), "each label against the rest, weighted".to_owned())
    }));
    figures
}

pub fn confusion(confusion: &Confusion) -> Table {
    let labels = confusion.labels();
    let row = |&gold: &Label| {
        let counts = labels.iter().map(|&predicted| confusion.count(gold, predicted).to_string());
        [gold.to_string()].into_iter().chain(counts).collect()
    };
    let names = labels.iter().map(|label| label.as_str());
    let header: Vec<_> = ["gold \\ predicted"].into_iter().chain(names).collect();
    Table::new("Confusion matrix", &header, labels.iter().map(row).collect())
}

/// Each kind of error that was made, the commonest first.
pub fn errors(title: &'static str, confusion: &Confusion) -> Table {
    let pairs = Label::ALL.into_iter().flat_map(|gold| Label::ALL.map(|it| (gold, it)));
    let counted =
        pairs.map(|(gold, predicted)| (confusion.count(gold, predicted), gold, predicted));
    let mut errors = Vec::from_iter(counted.filter(|(count, gold, it)| *count > 0 && gold != it));
    errors.sort_by_key(|(count, ..)| std::cmp::Reverse(*count));
    let row = |(count, gold, predicted): (u64, Label, Label)| {
        vec![gold.to_string(), predicted.to_string(), count.to_string()]
    };
    let note = if errors.is_empty() { "It made none." } else { "" }.to_owned();
    let rows = errors.into_iter().map(row).collect();
    Table { first_number: 2, note, ..Table::new(title, &["gold", "predicted", "rows"], rows) }
}

pub fn scores(metrics: &Metrics) -> Table {
    let row = |name: &str, estimate: &Estimate| {
        let cells = estimate.value.all().into_iter().zip(estimate.ci95.all());
        let mut row = vec![name.to_owned()];
        row.extend(cells.map(|(value, interval)| with_interval(value, interval)));
        row.push(estimate.support.to_string());
        row
    };
    let classes = metrics.classes.iter().rev().map(|(label, class)| row(label.as_str(), class));
    let averages = [
        row("micro", &metrics.micro),
        row("macro", &metrics.r#macro.estimate),
        row("weighted", &metrics.weighted),
    ];
    let header = ["label", "precision", "recall", "F", "gold rows"];
    Table {
        note: format!(
            "Macro F is the mean of the labels' Fs. The F of macro precision and recall is {}.",
            with_interval(metrics.r#macro.f1_of_means, metrics.r#macro.f1_of_means_ci95)
        ),
        ..Table::new("Scores, with 95% intervals", &header, classes.chain(averages).collect())
    }
}

/// The tables that follow the scores, leaving out those with no rows.
pub fn details(evaluation: &Evaluation) -> Vec<Table> {
    let tables = [strata, calibration, amounts, groups, bias].map(|table| table(evaluation));
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}

fn strata(evaluation: &Evaluation) -> Table {
    let rows = evaluation.sample.iter().flat_map(|it| &it.strata).map(|it| {
        let counts = [it.notes, it.labelled, it.right].map(|count| count.to_string());
        [it.name.clone()].into_iter().chain(counts).collect()
    });
    Table {
        note: "Only the first accuracy is weighted. The other figures count the sample's rows, in \
               which rare labels are commoner than in the notes."
            .to_owned(),
        ..Table::new("Random sample", &["stratum", "notes", "labelled", "right"], rows.collect())
    }
}

fn calibration(evaluation: &Evaluation) -> Table {
    let bands = evaluation.calibration.iter().flat_map(|it| &it.bands);
    let rows = bands.map(|band| {
        let [confidence, accuracy] = [band.confidence, band.accuracy].map(decimals);
        vec![plain(band.from), band.rows.to_string(), confidence, accuracy]
    });
    let note = evaluation.calibration.as_ref().map(|it| {
        format!(
            "Confidence is off by {:.3} on average. The surest 90% of rows are {:.3} right.",
            it.expected_error, it.accuracy_of_surest_90_percent
        )
    });
    let header = ["confidence from", "rows", "mean confidence", "accuracy"];
    Table { note: note.unwrap_or_default(), ..Table::new("Calibration", &header, rows.collect()) }
}

fn amount_name(amount: Amount) -> &'static str {
    match amount {
        Amount::PackYears => "pack-years",
        Amount::QuitYear => "quit year",
    }
}

/// What is wrong beside the label, a line for each.
pub fn other_faults(mistake: &Mistake) -> Vec<String> {
    let screening = mistake.screening.iter().map(|it| {
        format!("screening: gold {}, predicted {}", it.gold.as_str(), it.predicted.as_str())
    });
    mistake.amounts.iter().map(wrong_amount).chain(screening).collect()
}

fn wrong_amount(wrong: &WrongAmount) -> String {
    let gold = wrong.gold.map_or("none".to_owned(), |[low, high]| {
        if low == high { plain(low) } else { format!("{}-{}", plain(low), plain(high)) }
    });
    let predicted = wrong.predicted.map_or("none".to_owned(), plain);
    format!("{}: gold {gold}, predicted {predicted}", amount_name(wrong.amount))
}

fn amounts(evaluation: &Evaluation) -> Table {
    let rows = evaluation.amounts.iter().map(|(&amount, it)| {
        let tolerance = match amount {
            Amount::PackYears => format!("{:.0}%", 100.0 * evaluation.unit.pack_years_tolerance()),
            Amount::QuitYear => "one year".to_owned(),
        };
        let share = or_absent((it.gold > 0).then_some(it.share));
        let counts = [it.within, it.wrong, it.missed, it.invented].map(|count| count.to_string());
        [format!("{} within {tolerance}", amount_name(amount)), share]
            .into_iter()
            .chain(counts)
            .collect()
    });
    let header = ["amount", "share", "right", "wrong", "missed", "invented"];
    Table::new("Amounts", &header, rows.collect())
}

fn groups(evaluation: &Evaluation) -> Table {
    let rows = evaluation.groups.iter().map(|(name, it)| {
        vec![name.clone(), decimals(it.accuracy), it.errors.to_string(), it.rows.to_string()]
    });
    Table::new("Groups", &["group", "accuracy", "errors", "rows"], rows.collect())
}

fn bias(evaluation: &Evaluation) -> Table {
    let bias = &evaluation.bias;
    let row = |name: &str, it: &Observed| {
        let ratio = it.odds_ratio.map_or(ABSENT.to_owned(), |ratio| format!("{ratio:.2}"));
        vec![name.to_owned(), decimals(it.sensitivity), decimals(it.specificity), ratio]
    };
    let mut rows = vec![row("all labels, no false smokers", &bias.as_in_paper)];
    rows.extend(bias.current_smoker.iter().map(|it| row("current_smoker, as measured", it)));
    Table {
        note: format!(
            "What a true odds ratio of {:.2} becomes in 5,000 cases and 5,000 controls, 30% of \
             them smokers.",
            bias.true_odds_ratio
        ),
        ..Table::new("Bias", &["errors of", "sensitivity", "specificity", "odds ratio"], rows)
    }
}

pub fn algorithm_name(algorithm: Algorithm) -> &'static str {
    match algorithm {
        Algorithm::Svm => "SVM",
        Algorithm::NearestNeighbour => "1-NN",
        Algorithm::NaiveBayes => "naive Bayes",
        Algorithm::Tree => "tree",
        Algorithm::Rules => "rules only",
    }
}

/// Such as "SVM, bigrams, frequency".
pub fn model_name(entry: &Entry) -> String {
    let mut words = vec![algorithm_name(entry.algorithm)];
    if let Some(setting) = entry.setting {
        words.push(if setting.bigrams { "bigrams" } else { "unigrams" });
        words.extend(setting.frequency.then_some("frequency"));
        words.extend(setting.selection.then_some("selection"));
    }
    words.join(", ")
}

pub fn ranking(comparison: &Comparison) -> Table {
    let rows = comparison.models.iter().enumerate().map(|(at, entry)| {
        let mut row = vec![(at + 1).to_string(), model_name(entry), plain(entry.error_cost)];
        row.extend([entry.ppv, entry.sensitivity, entry.f1, entry.accuracy].map(decimals));
        row.push(or_absent(entry.roc_area));
        row.push(entry.features.map_or(ABSENT.to_owned(), |count| count.to_string()));
        row
    });
    let header =
        ["rank", "model", "cost", "PPV", "sensitivity", "F", "accuracy", "ROC area", "features"];
    Table {
        first_number: 2,
        note: format!(
            "{} training rows ({} distinct) and {} test rows, of which {} also occur in training. \
             Calling every row unknown would cost {}.",
            comparison.train_rows,
            comparison.distinct_train_rows,
            comparison.test_rows,
            comparison.test_rows_seen_in_training,
            plain(comparison.all_unknown_cost),
        ),
        ..Table::new("Models by error cost", &header, rows.collect())
    }
}

pub fn top_features(features: &[(String, f64)]) -> String {
    let named = features.iter().map(|(name, weight)| format!("{name} {weight:+.2}"));
    named.collect::<Vec<_>>().join(", ")
}

/// The start of `text`, cut to about `limit` characters.
pub fn opening(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `text` in pieces, each with whether it is one of `cues`, which are sorted and apart.
pub fn pieces<'a>(text: &'a str, cues: &[std::ops::Range<usize>]) -> Vec<(&'a str, bool)> {
    let mut pieces = Vec::new();
    let mut done = 0;
    for cue in cues {
        pieces.extend([(&text[done..cue.start], false), (&text[cue.clone()], true)]);
        done = cue.end;
    }
    pieces.push((&text[done..], false));
    pieces
}
