use std::{fmt::Display, fs, num::NonZeroUsize, sync::LazyLock};

use chrono::{Datelike, NaiveDate};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    desk::NoteCard,
    reading::{BadReading, Limits, Reading},
    *,
};
use crate::{
    classify::{Classifier, Settings},
    cohort::Query,
    domain::{Facts, History, Label},
    formats::{Place, ReadOptions, Reader},
    jobs::{Job, Listener},
};

static CLASSIFIER: LazyLock<Classifier> =
    LazyLock::new(|| Classifier::load(&Settings::default()).unwrap());

struct Strict;

impl Listener for Strict {
    fn reject(&mut self, place: &Place, why: &dyn Display) {
        panic!("{place}: {why}");
    }

    fn warn(&mut self, _: &dyn Display) {}
}

struct Site(TempDir);

fn note(patient: &str, note_id: &str, year: u32, text: &str) -> Value {
    json!({"patient_id": patient, "note_id": note_id, "date": format!("{year}-06-01"), "text": text})
}

impl Site {
    fn new(rows: &[Value]) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.write(rows);
        site
    }

    fn write(&self, rows: &[Value]) {
        let lines = String::from_iter(rows.iter().map(|row| format!("{row}\n")));
        fs::write(self.0.path().join("notes"), lines).unwrap();
    }

    fn collect(&self, names: &[&str]) -> Collection {
        let paths = Vec::from_iter(names.iter().map(|name| self.0.path().join(name)));
        let options = ReadOptions { columns: Collection::columns(), ..ReadOptions::default() };
        let (reader, threads) = (&mut Reader::open(&paths, options).unwrap(), NonZeroUsize::MIN);
        let job = Job { reader, classifier: &CLASSIFIER, threads, listener: &mut Strict };
        Collection::read_in(job, self.0.path()).unwrap()
    }

    fn try_open(&self, names: &[&str], drawing: Drawing) -> Result<Desk, DeskError> {
        let work = Work::open(&self.0.path().join("work")).unwrap();
        let classifier = CLASSIFIER.with_site(Default::default()).unwrap();
        Desk::open(self.collect(names), work, (classifier, Query::default()), drawing)
    }

    fn open(&self) -> Desk {
        self.try_open(&["notes"], Drawing::default()).unwrap()
    }

    /// As `patients` gives it, from the notes and the work file.
    fn history(&self, patient: &str) -> History {
        let (notes, patient) = (self.collect(&["notes", "work"]), &patient.into());
        Query::default().status(patient, notes.chart(patient).unwrap()).history
    }
}

fn card(desk: &Desk, patient: &str, note_id: &str) -> NoteCard {
    let notes = desk.patient(&patient.into(), 1).unwrap().notes;
    desk.card(&notes.into_iter().find(|it| it.note.note_id == note_id).unwrap().note).unwrap()
}

fn decide(desk: &mut Desk, card: NoteCard, queue: Queue, change: impl FnOnce(&mut Reading)) {
    let mut reading = card.read;
    change(&mut reading);
    desk.decide(Decision { note: card.note, queue, reading: Some(reading) }).unwrap();
}

fn correct(desk: &mut Desk, patient: &str, note_id: &str, change: impl FnOnce(&mut Reading)) {
    decide(desk, card(desk, patient, note_id), Queue::Patient, change);
}

fn finish(desk: &mut Desk, queue: Queue) -> Vec<NoteRef> {
    let mut shown = Vec::new();
    while let Some(card) = desk.next(queue).unwrap() {
        shown.push(card.note.clone());
        decide(desk, card, queue, |_| ());
    }
    shown
}

/// Nine in ten say nothing.
fn cohort() -> Vec<Value> {
    let text = |at| match at % 40 {
        0 => "Never smoker.",
        1 => "Smokes daily.",
        2 => "Former smoker.",
        3 => "Tobacco code: RK1.",
        _ => "Knee pain.",
    };
    (0..800).map(|at| note(&format!("p{at}"), "n", 2020, text(at))).collect()
}

#[test]
fn accepting_every_note_changes_no_history() {
    let stale = "Current every day smoker, 1 ppd for at least 30 years.";
    let site = Site::new(&[
        note("p", "1", 2015, stale),
        note("p", "2", 2019, "He quit smoking in March."),
        note("p", "3", 2023, stale),
    ]);
    let mut desk = site.open();
    let before = site.history("p");
    assert_eq!(before.status(), Label::PastSmoker);
    ["1", "2", "3"].into_iter().for_each(|id| correct(&mut desk, "p", id, |_| ()));
    assert_eq!(site.history("p"), before);

    correct(&mut desk, "p", "3", |it| it.pack_years = "50".into());
    assert_eq!(site.history("p").status(), Label::PastSmoker, "a figure made the copy a relapse");
}

#[test]
fn a_recent_quit_that_the_classifier_missed_is_a_quit_in_the_history() {
    let site = Site::new(&[note("p", "1", 2020, "Smokes daily.")]);
    correct(&mut site.open(), "p", "1", |it| {
        (it.recently_quit, it.quit_date) = (true, "2020-04".into())
    });
    let history = site.history("p");
    assert_eq!((history.status(), history.quit_date), (Label::PastSmoker, "2020-04".parse().ok()));
}

#[test]
fn a_figure_typed_over_a_range_counts_and_a_quit_must_be_possible() {
    let site = Site::new(&[note("p", "1", 2020, "Current smoker, 15-25 pack-years.")]);
    let mut desk = site.open();
    assert_eq!(card(&desk, "p", "1").read.pack_years, "15 to 25");
    correct(&mut desk, "p", "1", |it| it.pack_years = "20".into());
    assert_eq!(
        (site.history("p").pack_years, site.history("p").pack_years_range),
        (Some(20.0), None)
    );

    let read = Facts {
        day: NaiveDate::from_ymd_opt(2020, 6, 1).map(|it| it.num_days_from_ce()),
        ..Facts::default()
    };
    for (label, date, expected) in [
        (Label::PastSmoker, "2021", Some(BadReading::QuitAfterNote)),
        (Label::PastSmoker, "1940", Some(BadReading::QuitBeforeBirth)),
        (Label::CurrentSmoker, "2018", Some(BadReading::QuitNotRecent)),
        (Label::CurrentSmoker, "2019", None),
    ] {
        let reading =
            Reading { label, recently_quit: true, quit_date: date.into(), ..Reading::default() };
        assert_eq!(
            reading.correcting(&read, Limits { born: "1958".parse().ok(), quit_months: 12 }).err(),
            expected
        );
    }
}

#[test]
fn a_decision_lapses_when_its_note_is_exported_again_with_another_text() {
    let site = Site::new(&[note("p", "1", 2020, "Smokes daily.")]);
    correct(&mut site.open(), "p", "1", |it| it.label = Label::PastSmoker);
    assert_eq!((site.history("p").status(), site.open().lapsed()), (Label::PastSmoker, 0));
    site.write(&[note("p", "1", 2020, "Never smoker.")]);
    assert_eq!((site.history("p").status(), site.open().lapsed()), (Label::NonSmoker, 1));
    site.write(&[note("q", "1", 2020, "Never smoker.")]);
    assert!(matches!(site.try_open(&["notes"], Drawing::default()), Err(DeskError::OtherNotes(_))));
}

#[test]
fn the_text_shown_is_that_in_force_and_a_correction_outlasts_an_undone_merge() {
    let mut rows = vec![
        note("old", "1", 2020, "Never smoker."),
        note("old", "1", 2020, "Smokes daily."),
        note("new", "1", 2010, "Knee pain."),
        json!({"patient_id": "old", "merged_into": "new"}),
    ];
    let site = Site::new(&rows);
    let mut desk = site.open();
    let page = desk.patient(&"old".into(), 1).unwrap();
    let whole = |at: usize| {
        let pieces = desk.whole(&page.notes[at].note).unwrap();
        String::from_iter(pieces.iter().map(|it| it.text.expose()))
    };
    assert_eq!([whole(0), whole(1)], ["Knee pain.", "Smokes daily."]);
    let card = desk.card(&page.notes[1].note).unwrap();
    decide(&mut desk, card, Queue::Patient, |it| it.label = Label::Smoker);
    assert_eq!(desk.patients(&Filter::default()).by_status, [(Label::Smoker, 1)].into());
    rows.pop();
    site.write(&rows);
    assert_eq!(site.history("old").status(), Label::Smoker);
}

#[test]
fn the_sample_depends_on_the_seed_alone_and_stays_once_it_is_saved() {
    let drawn = |site: &Site, seed| {
        let mut desk = site.try_open(&["notes"], Drawing { seed, size: Some(20) }).unwrap();
        let shown = finish(&mut desk, Queue::Sample).into_iter().map(|it| it.patient_id);
        (Vec::from_iter(shown), desk.overview())
    };
    let (site, mut rows) = (Site::new(&cohort()), cohort());
    let (first, overview) = drawn(&site, 1);
    let strata = overview.accuracy.unwrap().strata;
    let silent = strata.iter().find(|it| it.name == "no_keyword").unwrap();
    assert_eq!((first.len(), silent.notes, silent.labelled), (20, 720, 12));
    rows.reverse();
    assert_eq!(drawn(&Site::new(&rows), 1).0, first);
    assert_ne!(drawn(&Site::new(&rows), 2).0, first);

    rows.extend((0..100).map(|at| note("later", &at.to_string(), 2021, "Smokes daily.")));
    site.write(&rows);
    let (more, overview) = drawn(&site, 2);
    assert_eq!((more.len(), overview.accuracy.unwrap().notes), (0, 800));
}

#[test]
fn the_sample_is_never_trained_on_and_alone_is_scored() {
    let site = Site::new(&cohort());
    let mut desk = site.open();
    let first = desk.next(Queue::Sample).unwrap().unwrap();
    decide(&mut desk, first, Queue::Patient, |_| ());
    assert_eq!(desk.overview().sample.done, 0, "a note picked by hand is not random");
    assert!(matches!(
        for_training(&site.collect(&["notes", "work"])),
        Err(ReviewedError::OnlyTheSample)
    ));

    let (sample, taught) = (finish(&mut desk, Queue::Sample), finish(&mut desk, Queue::Teaching));
    let notes = site.collect(&["work", "notes"]);
    let trained = for_training(&notes).unwrap().cases;
    assert_eq!((taught.len(), trained.len()), (4, 40));
    assert!(
        trained.iter().all(|case| sample.iter().all(|it| it.patient_id != case.note.patient_id))
    );
    let scored = for_evaluation(&notes).unwrap();
    assert_eq!((scored.cases.len(), scored.left_out), (sample.len(), 4));
}

#[test]
fn undo_restores_what_stood_before_even_with_the_work_file_among_the_inputs() {
    let theirs = json!({"patient_id": "p", "note_id": "1", "correction": {"label": "smoker"}});
    for (before, expected) in [(None, Label::CurrentSmoker), (Some(theirs), Label::Smoker)] {
        let site = Site::new(&Vec::from_iter(
            [note("p", "1", 2020, "Smokes daily.")].into_iter().chain(before),
        ));
        correct(&mut site.open(), "p", "1", |it| it.label = Label::PastSmoker);
        correct(&mut site.open(), "p", "1", |it| it.label = Label::NonSmoker);
        let inputs = if expected == Label::Smoker { &["notes"][..] } else { &["notes", "work"] };
        let mut desk = site.try_open(inputs, Drawing::default()).unwrap();
        desk.undo().unwrap();
        assert_eq!(site.history("p").status(), Label::PastSmoker);
        desk.undo().unwrap();
        assert_eq!(site.history("p").status(), expected);
        assert!(matches!(desk.undo(), Err(DeskError::NothingToUndo)));
    }
}

#[test]
fn a_work_file_cut_at_any_byte_keeps_its_whole_lines_and_no_other_file_is_touched() {
    let site = Site::new(&[note("å", "1", 2020, "Smokes daily.")]);
    let (path, mut desk) = (site.0.path().join("work"), site.open());
    (0..2).for_each(|_| correct(&mut desk, "å", "1", |_| ()));
    assert!(matches!(Work::open(&path), Err(WorkError::InUse(_))));
    drop(desk);
    let whole = fs::read_to_string(&path).unwrap();
    assert!(whole.is_ascii());
    for length in 0..whole.len() {
        let cut = site.0.path().join(length.to_string());
        fs::write(&cut, &whole[..length]).unwrap();
        let kept = whole[..=length].matches('\n').count();
        assert_eq!(Work::open(&cut).unwrap().lines.len(), kept);
        assert_eq!(fs::read_to_string(&cut).unwrap().matches('\n').count(), kept);
    }
    let other = site.0.path().join("other");
    fs::write(&other, "patient_id,text\np,Smokes").unwrap();
    assert!(matches!(Work::open(&other), Err(WorkError::Foreign(_))));
    assert_eq!(fs::read_to_string(other).unwrap(), "patient_id,text\np,Smokes");
}
