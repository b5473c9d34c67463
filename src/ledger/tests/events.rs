//! Merges, undoing, erasure and corrections, in any order, batching and repetition.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use proptest::{prelude::*, test_runner::RngSeed};

use super::{network::Network, *};
use crate::domain::{
    ConflictKind, Correction, Facts,
    Label::{CurrentSmoker, NonSmoker, PastSmoker, Smoker},
    PatientId, PatientStatus,
};

/// A message, in the order sent. A note's label stands for its text.
#[derive(Clone, Copy, Debug)]
enum Step {
    File(&'static str, &'static str, Option<u64>, Label),
    Delete(&'static str, &'static str),
    Correct(&'static str, &'static str, Option<u64>, Option<Label>),
    Merge(&'static str, &'static str),
    Erase(&'static str),
}
use Step::*;

/// Fixed by the note's id.
fn label_of(patient: &str, note_id: &str, version: Option<u64>, label: Label) -> DocumentLabel {
    let hash = stable_hash(note_id.as_bytes());
    let date = NaiveDate::from_ymd_opt(2000 + (hash % 20) as i32, 1, 1);
    let pack_years = label.has_smoked().then_some((hash % 50) as f64);
    DocumentLabel { version, date, pack_years, ..note(patient, note_id, label) }
}

fn events(steps: &[Step]) -> Vec<(PatientId, Event)> {
    let event = |(step, n): (&Step, i64)| {
        let origin = live(n as i32 % 3, n, n);
        let (patient, event) = match *step {
            File(patient, id, version, label) => {
                let text =
                    TextRead { fingerprint: label as u32, labelled_at: 0, is_vouched_for: false };
                let filing =
                    Filing::new(&label_of(patient, id, version, label), Kind::Filed, origin);
                (
                    patient,
                    Event::Filed { note_id: id.into(), filing: filing.with(Some(text), None) },
                )
            }
            Delete(patient, id) => {
                let filing = Filing::new(&note(patient, id, Label::Unknown), Kind::Deleted, origin);
                (patient, Event::Filed { note_id: id.into(), filing })
            }
            Correct(patient, id, version, label) => {
                let correction = Correction { label, ..Correction::default() };
                let correction = SentCorrection { version, sent: origin.sent(), correction };
                (patient, Event::Corrected { note_id: id.into(), correction })
            }
            Merge(patient, into) => {
                (patient, Event::Merged { into: into.into(), sent: origin.sent() })
            }
            Erase(patient) => (patient, Event::Erased),
        };
        (patient.into(), event)
    };
    steps.iter().zip(0..).map(event).collect()
}

/// Also checks that packing the charts changes nothing.
fn in_memory(events: &[(PatientId, Event)]) -> Vec<PatientStatus> {
    let (mut ledger, mut backlog) = (Ledger::default(), Backlog::default());
    events.iter().for_each(|(patient, event)| ledger.add(patient, event.clone()));
    events.iter().for_each(|(patient, event)| backlog.add(patient, event.clone()));
    assert_eq!(backlog.replaced(), ledger.replaced());
    let packed = backlog.into_charts().into_iter().filter_map(|(id, it)| it.open(&id).publish(&id));
    let statuses = statuses(ledger);
    assert_eq!(Vec::from_iter(packed), statuses);
    statuses.into_iter().map(content).collect()
}

/// "a>b" for a retired patient, or the counts from current_smoker on, with "!" for a refused merge.
#[track_caller]
fn assert_ends(steps: &[Step], expected: &str) {
    let line = |it: &PatientStatus| {
        let (id, counts) = (it.patient_id.expose(), it.counts);
        let refused = if it.history.has_conflict(ConflictKind::Merge) { "!" } else { "" };
        match &it.merged_into {
            Some(survivor) => format!("{id}>{}", survivor.expose()),
            None => format!(
                "{id}{refused}:{}{}{}{}",
                counts.current_smoker, counts.past_smoker, counts.smoker, counts.non_smoker
            ),
        }
    };
    let (events, lines) =
        (events(steps), |all: &[PatientStatus]| Vec::from_iter(all.iter().map(line)).join(" "));
    assert_eq!(lines(&in_memory(&events)), expected);
    for seed in 0..40 {
        let mut network = Network::default();
        network.deliver(&events, &mut fastrand::Rng::with_seed(seed));
        assert_eq!(lines(&network.contents()), expected, "seed {seed}");
    }
}

const A: Step = File("a", "1", None, CurrentSmoker);
const B: Step = File("b", "2", None, PastSmoker);
const C: Step = File("c", "3", None, NonSmoker);

#[test]
fn a_merge_counts_early_and_late_notes_for_the_end_of_its_chain_until_undone() {
    assert_ends(&[Merge("a", "b"), A, B], "a>b b:1100");
    assert_ends(&[A, B, C, Merge("a", "b"), Merge("b", "c")], "a>c b>c c:1101");
    assert_ends(&[A, B, C, Merge("a", "b"), Merge("b", "c"), Merge("b", "b")], "a>b b:1100 c:0001");
    assert_ends(&[A, B, C, Merge("a", "b"), Merge("b", "c"), Merge("a", "a")], "a:1000 b>c c:0101");
    assert_ends(&[A, Merge("a", "b"), Merge("a", "c")], "a>c b:0000 c:1000");
}

#[test]
fn the_newest_merge_of_a_cycle_is_refused_until_the_cycle_is_opened() {
    let cycle = [A, B, C, Merge("a", "b"), Merge("b", "c"), Merge("c", "a")];
    assert_ends(&cycle, "a>c b>c c!:1101");
    assert_ends(&[&cycle[..], &[Merge("a", "a")]].concat(), "a:1101 b>a c>a");
}

#[test]
fn a_note_under_both_ids_counts_once_and_either_id_reaches_it() {
    let merged = |more: &[Step]| [&[A, Merge("a", "b")], more].concat();
    assert_ends(&merged(&[File("b", "1", None, PastSmoker)]), "a>b b:0100");
    assert_ends(&merged(&[Delete("b", "1")]), "a>b b:0000");
    assert_ends(&merged(&[File("b", "1", None, CurrentSmoker), Delete("b", "1")]), "a>b b:0000");
    assert_ends(&merged(&[Correct("b", "1", None, Some(Smoker))]), "a>b b:0010");
    assert_ends(&merged(&[File("b", "1", None, PastSmoker), Delete("a", "1")]), "a>b b:0100");
    assert_ends(&merged(&[Delete("b", "1"), Merge("a", "a")]), "a:1000 b:0000");
}

#[test]
fn notes_with_one_id_and_two_dates_stay_two_notes() {
    let mut events = events(&[A, File("b", "1", None, PastSmoker), Merge("a", "b")]);
    let Event::Filed { filing, .. } = &mut events[0].1 else { panic!() };
    filing.facts.day = filing.facts.day.map(|day| day - 1);
    let counts = in_memory(&events)[1].counts;
    assert_eq!((counts.current_smoker, counts.past_smoker), (1, 1));
}

#[test]
fn an_erasure_takes_the_ids_merged_into_the_patient_and_leaves_a_survivor() {
    let chain = [A, B, C, Merge("a", "b"), Merge("b", "c")];
    assert_ends(&[&chain[..], &[Erase("c"), A, C]].concat(), "");
    assert_ends(&[&chain[..], &[Erase("b")]].concat(), "c:0001");
    assert_ends(&[&chain[..], &[Erase("a")]].concat(), "b>c c:0101");
}

#[test]
fn undoing_a_merge_into_an_erased_patient_frees_the_id_and_says_that_its_notes_are_gone() {
    let (events, mut random) =
        (events(&[A, Merge("a", "b"), Erase("b"), Merge("a", "a")]), fastrand::Rng::with_seed(1));
    let mut network = Network::default();
    network.deliver(&events[..3], &mut random);
    network.deliver(&events[3..], &mut random);
    assert_eq!(
        (&network.notices[..], network.contents()[0].status),
        (&[Notice::Freed][..], Label::Unknown)
    );
    network.deliver(&events, &mut random);
    assert_eq!(network.contents(), in_memory(&events));
}

#[test]
fn a_correction_survives_resends_and_lapses_with_its_text_or_version() {
    let (fix, amended) = (Correct("a", "1", None, Some(Smoker)), File("a", "1", None, NonSmoker));
    assert_ends(&[A, fix, A, A], "a:0010");
    assert_ends(&[fix, A], "a:0010");
    assert_ends(&[A, fix, amended], "a:0001");
    assert_ends(&[A, amended, A, fix, A], "a:0010");
    assert_ends(&[A, fix, Correct("a", "1", None, None)], "a:1000");
    assert_ends(&[A, fix, Delete("a", "1"), A], "a:1000");
    let version = |number| File("a", "1", Some(number), CurrentSmoker);
    let fix_of = |number| Correct("a", "1", Some(number), Some(Smoker));
    assert_ends(&[version(1), fix_of(1), version(1)], "a:0010");
    assert_ends(&[version(1), fix_of(1), version(2)], "a:1000");
    assert_ends(&[version(1), fix, version(2)], "a:1000");
    assert_ends(&[version(1), fix_of(2), version(2), Correct("a", "1", Some(1), None)], "a:0010");
}

#[test]
fn a_correction_keeps_or_removes_each_figure_and_outlives_a_new_label() {
    let read = Facts {
        quit_date: "2010".parse().ok(),
        ..Facts::new(&label_of("a", "1", None, PastSmoker), None)
    };
    let figures = |correction: Correction| {
        let facts = correction.applied_to(&read);
        (facts.pack_years, facts.quit_date)
    };
    let blank = Correction::default();
    assert_eq!(
        figures(Correction { pack_years: Some(Some(9.0)), ..blank }),
        (Some(9.0), read.quit_date)
    );
    assert_eq!(figures(Correction { quit_date: Some(None), ..blank }), (read.pack_years, None));
    assert_eq!(
        figures(Correction { label: Some(CurrentSmoker), ..blank }),
        (read.pack_years, None)
    );
    assert_eq!(figures(Correction { label: Some(NonSmoker), ..blank }), (None, None));

    let mut events = events(&[A, Correct("a", "1", None, Some(Smoker))]);
    events.push(events[0].clone());
    let Event::Filed { filing, .. } = &mut events[2].1 else { panic!() };
    (filing.facts.label, filing.origin.replay) = (NonSmoker, 9);
    assert_eq!(in_memory(&events)[0].status, Smoker);
}

#[test]
fn merges_past_the_limits_are_refused() {
    let merge = |from: usize, into: usize| {
        let sent = live(0, from as i64, 0).sent();
        (
            PatientId::from(format!("{from:04}")),
            Event::Merged { into: format!("{into:04}").into(), sent },
        )
    };
    let refused = |events: Vec<_>| {
        let refused = in_memory(&events)
            .into_iter()
            .filter(|it| it.history.has_conflict(ConflictKind::Merge));
        Vec::from_iter(refused.map(|it| it.patient_id.expose().to_owned()))
    };
    assert_eq!(refused((1..=33).map(|n| merge(n, n - 1)).collect()), ["0033"]);
    assert_eq!(refused((1..=1001).map(|n| merge(n, 0)).collect()), ["1001"]);
}

const PATIENTS: [&str; 6] =
    ["patient-a", "patient-b", "patient-c", "patient-d", "patient-e", "patient-f"];
/// Each belongs to the patient at half its position.
const NOTES: [&str; 12] = [
    "note-a1", "note-a2", "note-b1", "note-b2", "note-c1", "note-c2", "note-d1", "note-d2",
    "note-e1", "note-e2", "note-f1", "note-f2",
];

fn steps(random: &mut fastrand::Rng) -> Vec<Step> {
    let mut filed = BTreeSet::new();
    let step = |_| {
        let number = random.usize(..NOTES.len());
        let (patient, id) = (PATIENTS[number / 2], NOTES[number]);
        let label = random.choice([CurrentSmoker, PastSmoker, NonSmoker]).unwrap();
        match random.u8(..40) {
            0 => Erase(patient),
            1..4 => Merge(patient, patient),
            4..12 => Merge(patient, random.choice(PATIENTS).unwrap()),
            12..14 if filed.remove(id) => Delete(patient, id),
            14..24 if filed.contains(id) => Correct(
                patient,
                id,
                None,
                random.choice([Some(Smoker), Some(label), None]).unwrap(),
            ),
            _ => {
                filed.insert(id);
                File(patient, id, None, label)
            }
        }
    };
    (0..50).map(step).collect()
}

/// Reads the steps in order, and files each note straight under its survivor. Also gives the erased.
fn plainly(steps: &[Step]) -> (BTreeMap<PatientId, PatientStatus>, BTreeSet<&'static str>) {
    let (mut notes, mut merges, mut erased) = (BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
    // A note's corrected label, with the text that it is about.
    let mut corrections = BTreeMap::new();
    for (at, step) in steps.iter().enumerate() {
        match *step {
            File(patient, id, _, label) => _ = notes.insert(id, (patient, label)),
            Delete(_, id) => _ = (notes.remove(id), corrections.remove(id)),
            Correct(_, id, _, label) => _ = corrections.insert(id, (label, notes[id].1)),
            Merge(patient, into) if patient == into => _ = merges.remove(patient),
            Merge(patient, into) => _ = merges.insert(patient, (at, into)),
            Erase(patient) => _ = erased.insert(patient),
        }
    }
    let path = |merges: &BTreeMap<_, (usize, &'static str)>, from| {
        Vec::from_iter(
            std::iter::successors(Some(from), |id| merges.get(id).map(|it| it.1)).take(7),
        )
    };
    let erased = BTreeSet::from_iter(
        PATIENTS.into_iter().filter(|id| path(&merges, *id).iter().any(|it| erased.contains(it))),
    );
    let mut holding = BTreeMap::new();
    let mut in_order = Vec::from_iter(merges);
    in_order.sort_by_key(|(_, (at, _))| *at);
    for (from, (at, into)) in in_order {
        holding.extend((!path(&holding, into).contains(&from)).then_some((from, (at, into))));
    }
    let mut ledger = Ledger::default();
    for (id, (patient, text)) in
        notes.into_iter().filter(|(_, (patient, _))| !erased.contains(patient))
    {
        let mut filing =
            Filing::new(&label_of(patient, id, None, text), Kind::Filed, Origin::default());
        let label = corrections.get(id).filter(|(_, about)| *about == text).and_then(|it| it.0);
        filing.facts = Correction { label, ..Correction::default() }.applied_to(&filing.facts);
        ledger.add(
            &path(&holding, patient).pop().unwrap().into(),
            Event::Filed { note_id: id.into(), filing },
        );
    }
    (statuses(ledger).into_iter().map(|it| (it.patient_id.clone(), it)).collect(), erased)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(2020),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_order_batching_and_repetition_gives_the_same_histories(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let steps = steps(&mut random);
        let events = events(&steps);
        let repeats = events.iter().filter(|_| random.u8(..3) == 0);
        let repeated = Vec::from_iter(events.iter().chain(repeats).cloned());
        let mut network = Network::default();
        network.deliver(&repeated, &mut random);
        // An erasure that overtakes an undoing takes notes that only sending them again can bring back.
        let mut heard = 0;
        while network.notices[heard..].contains(&Notice::Freed) {
            heard = network.notices.len();
            network.deliver(&events, &mut random);
        }
        let found = network.contents();
        prop_assert_eq!(&found, &in_memory(&events), "{:?}", steps);

        let (mut plain, erased) = plainly(&steps);
        for mut status in found {
            status.history.conflicts.retain(|conflict| conflict.kind != ConflictKind::Merge);
            let due = plain.remove(&status.patient_id).unwrap_or_default();
            prop_assert_eq!((status.counts, status.history), (due.counts, due.history), "{:?}", steps);
            prop_assert!(!erased.contains(status.patient_id.expose()));
        }
        prop_assert!(plain.is_empty());
        for patient in erased {
            prop_assert!(!network.keeps(patient) && !network.keeps(&patient.replace("patient", "note")), "{:?}", steps);
        }
    }
}
