//! Reviewed notes as cases to train on or to score, and charts as predictions for patients.

use std::{
    collections::{HashMap, HashSet},
    io,
};

use super::{
    collection::{Collection, Standing},
    mark::Queue,
    sample::{Reserved, sample_label},
};
use crate::{
    classify::Classifier,
    cohort::{Query, note_ids, screen},
    domain::{Label, PatientId, PatientStatus},
    learn::{
        cases::Case,
        evaluate::{Prediction, Sentence},
        score::{amounts::Amount, stratified::Stratum},
        train::privacy::FEWEST_PATIENTS,
    },
    ledger::View,
};

#[derive(Debug, thiserror::Error)]
pub enum ReviewedError {
    #[error(
        "no note has a label: name the column of right labels with --gold, or give the work file \
         of `review` beside the notes that it is about"
    )]
    NoLabels,
    #[error(
        "only the random sample is labelled, and that is never trained on; label some notes of \
         the teaching queue in `review`"
    )]
    OnlyTheSample,
    #[error("the work files hold different samples; score one at a time")]
    SeveralSamples,
    #[error("the work file lacks its first line, which says how the sample was drawn; put it back")]
    NoDesign,
    #[error("cannot read the notes' text back from the disk: {0}")]
    Io(#[from] io::Error),
}

pub struct TrainingCases {
    pub cases: Vec<Case>,
    /// How many of the cases took their label from a reviewed note with the same wording.
    pub copies: usize,
    /// Reviewed notes that belong to the sample.
    pub held_out: usize,
}

pub struct ScoringCases {
    pub cases: Vec<Case>,
    /// Empty if the cases are no random sample.
    pub strata: Vec<Stratum>,
    /// Reviewed notes outside the sample.
    pub left_out: usize,
}

/// With the person's labels, in the order of the input.
fn reviewed(notes: &Collection) -> Result<Vec<(Standing<'_>, Label)>, ReviewedError> {
    let labelled = notes.notes().filter_map(|it| Some((it, it.counted.correction?.label?)));
    let mut reviewed = Vec::from_iter(labelled);
    reviewed.sort_by_key(|(note, _)| note.counted.filing.origin.offset);
    if reviewed.is_empty() { Err(ReviewedError::NoLabels) } else { Ok(reviewed) }
}

fn case(notes: &Collection, note: Standing, gold: Label) -> io::Result<Case> {
    let given = note.counted.correction.unwrap_or_default();
    let (pack_years, quit_date) = match notes.mark(note) {
        Some(mark) => (Some(mark.pack_years), Some(mark.quit_date)),
        None => (given.pack_years, given.quit_date),
    };
    let quit_year = quit_date.map(|date| date.map(|date| f64::from(date.year())));
    let answers = [(Amount::PackYears, pack_years), (Amount::QuitYear, quit_year)].into_iter();
    let amounts = answers.filter_map(|(amount, it)| Some((amount, it?.map(|it| [it, it]))));
    Ok(Case {
        amounts: amounts.collect(),
        ..Case::new(notes.read(note)?, note.kept.place.clone(), gold)
    })
}

/// The page shows a wording once, but a model learns none that fewer than five patients have. So a
/// label goes to a few other patients' copies too.
pub fn for_training(notes: &Collection) -> Result<TrainingCases, ReviewedError> {
    let reserved = Reserved::by(notes.samples());
    let is_of_sample = |note: Standing| {
        reserved.holds(note) || notes.mark(note).is_some_and(|mark| mark.queue == Queue::Sample)
    };
    let (held_out, mut taught): (Vec<_>, Vec<_>) =
        reviewed(notes)?.into_iter().partition(|(note, _)| is_of_sample(*note));
    if taught.is_empty() {
        return Err(ReviewedError::OnlyTheSample);
    }
    let mut wordings: HashMap<u64, (Label, HashSet<&PatientId>)> = HashMap::new();
    let is_taught = |note: Standing| notes.mark(note).is_some_and(|it| it.queue == Queue::Teaching);
    for &(note, label) in taught.iter().filter(|(note, _)| is_taught(*note)) {
        wordings.insert(note.kept.wording, (label, HashSet::from([note.patient_id])));
    }
    let is_copy = |note: &Standing| {
        wordings.contains_key(&note.kept.wording)
            && note.counted.correction.is_none()
            && !reserved.holds(*note)
    };
    let mut copies = Vec::from_iter(notes.notes().filter(is_copy));
    copies.sort_by_key(|note| (note.patient_id, note.note_id));
    let reviewed = taught.len();
    for copy in copies {
        let Some((label, patients)) = wordings.get_mut(&copy.kept.wording) else { continue };
        // Twice the fewest, so that enough are left in each fold.
        if patients.len() < 2 * FEWEST_PATIENTS as usize && patients.insert(copy.patient_id) {
            taught.push((copy, *label));
        }
    }
    let cases = taught.iter().map(|&(note, gold)| case(notes, note, gold));
    let cases = cases.collect::<io::Result<Vec<_>>>()?;
    Ok(TrainingCases { copies: cases.len() - reviewed, cases, held_out: held_out.len() })
}

/// The sample alone or, if none of it is labelled, every reviewed note.
pub fn for_evaluation(notes: &Collection) -> Result<ScoringCases, ReviewedError> {
    let reviewed = reviewed(notes)?;
    if reviewed.iter().all(|(note, _)| sample_label(notes, *note).is_none()) {
        let cases = reviewed.into_iter().map(|(note, gold)| case(notes, note, gold));
        return Ok(ScoringCases {
            cases: cases.collect::<Result<_, _>>()?,
            strata: Vec::new(),
            left_out: 0,
        });
    }
    let sample = match notes.samples() {
        [] => return Err(ReviewedError::NoDesign),
        [only] => only,
        _ => return Err(ReviewedError::SeveralSamples),
    };
    let mut cases = Vec::new();
    for (stratum, member) in &sample.members(notes) {
        let labelled = notes.find(member).and_then(|it| Some((it, sample_label(notes, it)?)));
        if let Some((note, gold)) = labelled {
            cases.push(Case { stratum: Some(*stratum), ..case(notes, note, gold)? });
        }
    }
    Ok(ScoringCases { left_out: reviewed.len() - cases.len(), cases, strata: sample.design() })
}

/// What the notes give for the patient of `case`, on its own day or else the query's.
pub fn of_patients<'a>(
    notes: &'a Collection,
    classifier: &'a Classifier,
    query: &'a Query,
) -> impl Fn(&Case, bool) -> io::Result<Prediction> + Sync + 'a {
    move |case, wants_quotes| {
        let (listed, as_of) = (&case.note.patient_id, case.note.date.or(query.as_of));
        let patient = &notes.survivor(listed);
        let person = [listed, patient].map(|id| query.person(id));
        let person = person.into_iter().find(|it| it.born.is_some()).unwrap_or_default();
        let view = View { as_of, keeps_undated: true, born: person.born };
        let status: PatientStatus =
            notes.chart(patient).map(|it| it.status_in(patient, &view)).unwrap_or_default();
        let history = &status.history;
        let mut sentences = Vec::new();
        for note_id in note_ids(history).iter().filter(|_| wants_quotes) {
            for standing in notes.with_id(patient, note_id) {
                let note = notes.read(standing)?;
                let quoted = Sentence::all_in(&note.text, classifier.explain(&note)).into_iter();
                let source = note.date.map_or(note_id.clone(), |date| format!("{note_id}, {date}"));
                sentences.extend(quoted.map(|it| Sentence { source: source.clone(), ..it }));
            }
        }
        Ok(Prediction {
            pack_years: history.pack_years,
            quit_date: history.quit_date,
            screening: as_of.map(|day| screen(&status, person, day).result),
            sentences,
            ..Prediction::of_label(history.status())
        })
    }
}
