//! A review in progress: what to show next, and what a decision changes.

use std::{
    collections::HashSet,
    io::{self, Write},
    mem,
    path::PathBuf,
};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::{
    collection::{Collection, NoteRef, Standing},
    mark::{Mark, Queue},
    passages::{Marked, Passage},
    patient::PatientPage,
    reading::{BadReading, Limits, Reading},
    roster::{Filter, Listing, Roster, RosterPage},
    sample::{Drawing, Members, Reserved, Sample, sample_label},
    shelf::{Said, Subject},
    teaching::{self, Lesson},
    work::Work,
};
use crate::{
    classify::Classifier,
    cohort::{Query, words},
    domain::{Correction, PatientId},
    learn::score::stratified::Stratified,
};

#[derive(Debug, thiserror::Error)]
pub enum DeskError {
    #[error(transparent)]
    Reading(#[from] BadReading),
    #[error("That note or patient is not in the open files. Reload the page.")]
    NotFound,
    #[error("There is nothing to undo.")]
    NothingToUndo,
    #[error("Nothing was saved, because the work file could not be written: {0}.")]
    NotSaved(io::Error),
    #[error("The note's text could not be read back from the disk: {0}.")]
    NotRead(#[from] io::Error),
    #[error("{} holds work on other notes; name a new file with --work", .0.display())]
    OtherNotes(PathBuf),
}

#[derive(Debug, Deserialize)]
pub struct Decision {
    pub note: NoteRef,
    pub queue: Queue,
    /// None withdraws an earlier one.
    pub reading: Option<Reading>,
}

/// A decision that can be undone.
struct Step {
    subject: Subject,
    queue: Queue,
    before: Said,
}

pub struct Desk {
    classifier: Classifier,
    query: Query,
    notes: Collection,
    note_count: usize,
    work: Work,
    sample: Sample,
    is_sample_saved: bool,
    members: Members,
    lessons: Vec<Lesson>,
    skipped: HashSet<NoteRef>,
    roster: Roster,
    steps: Vec<Step>,
}

#[derive(Serialize)]
pub struct Overview {
    pub notes: usize,
    pub patients: usize,
    pub classifier: String,
    pub quit_months: u32,
    pub as_of: Option<NaiveDate>,
    pub has_screening: bool,
    pub work_file: String,
    /// Those that stand in the work file, and can be undone.
    pub decisions: usize,
    pub sample: QueueProgress,
    pub teaching: QueueProgress,
    pub accuracy: Option<Stratified>,
}

#[derive(Serialize)]
pub struct QueueProgress {
    pub done: usize,
    pub total: usize,
}

#[derive(Serialize)]
pub struct NoteCard {
    pub note: NoteRef,
    pub date: Option<NaiveDate>,
    pub is_field: bool,
    pub has_keyword: bool,
    pub confidence: Option<f64>,
    /// The classifier's, with its figures in words.
    pub read: Reading,
    pub particulars: Vec<String>,
    /// A person's, if there is one.
    pub reviewed: Option<Reading>,
    pub passages: Vec<Passage>,
    pub sentences_left_out: usize,
    pub copies: u32,
}

#[derive(Serialize)]
pub struct Undone {
    pub queue: Queue,
    /// None if it is no longer in the files.
    pub note: Option<NoteRef>,
}

impl Desk {
    /// The work file's own sample goes before that of another among the inputs, and either before a new one.
    pub fn open(
        mut notes: Collection,
        mut work: Work,
        (classifier, query): (Classifier, Query),
        drawing: Drawing,
    ) -> Result<Self, DeskError> {
        let lines = mem::take(&mut work.lines);
        if !lines.is_empty() && lines.iter().all(|(subject, _)| notes.locate(subject).is_none()) {
            return Err(DeskError::OtherNotes(work.path));
        }
        let own_sample = lines.iter().find_map(|(_, said)| said.mark.as_ref()?.sample.clone());
        let is_sample_saved = own_sample.is_some();
        // The work file may be among the inputs too, and an undoing must not go back to its future.
        lines.iter().for_each(|(subject, said)| notes.forget_if_last(subject, said.correction));
        let mut steps = Vec::new();
        lines.into_iter().for_each(|(subject, said)| enter(&mut notes, &mut steps, subject, said));
        let sample = own_sample.or_else(|| notes.samples().first().cloned());
        let sample =
            sample.unwrap_or_else(|| Sample::draw(&notes, drawing, &classifier.lexicon().language));
        let reserved = Reserved::by(notes.samples().iter().chain([&sample]));
        let queues = || (sample.members(&notes), teaching::queue(&notes, &reserved));
        let totals = || (Roster::new(&notes, &query), notes.notes().count());
        let ((members, lessons), (roster, note_count)) = rayon::join(queues, totals);
        Ok(Self {
            roster,
            note_count,
            skipped: HashSet::new(),
            classifier,
            query,
            notes,
            work,
            sample,
            is_sample_saved,
            members,
            lessons,
            steps,
        })
    }

    pub fn seed(&self) -> u64 {
        self.sample.seed
    }

    /// How many decisions are about a note that is gone, or whose text has changed.
    pub fn lapsed(&self) -> usize {
        let subjects: HashSet<&Subject> = self.steps.iter().map(|step| &step.subject).collect();
        let has_lapsed = |subject: &&Subject| {
            let stands =
                self.notes.last_said(subject).is_some_and(|it| !it.correction.is_withdrawal());
            stands && !self.notes.locate(subject).is_some_and(|note| self.is_reviewed(&note))
        };
        subjects.into_iter().filter(has_lapsed).count()
    }

    fn is_reviewed(&self, note: &NoteRef) -> bool {
        self.notes.find(note).is_some_and(|it| it.counted.correction.is_some())
    }

    fn is_right(&self, member: &NoteRef) -> Option<bool> {
        let note = self.notes.find(member)?;
        Some(sample_label(&self.notes, note)? == note.classifiers_label())
    }

    pub fn overview(&self) -> Overview {
        let judged = self.members.iter().filter_map(|(at, note)| Some((*at, self.is_right(note)?)));
        let judged = Vec::from_iter(judged);
        let taught = self.lessons.iter().filter(|it| self.is_reviewed(&it.note)).count();
        Overview {
            notes: self.note_count,
            patients: self.roster.patients(),
            classifier: self.classifier.id().to_owned(),
            quit_months: self.classifier.quit_months(),
            as_of: self.query.as_of,
            has_screening: self.query.people.is_some(),
            work_file: self.work.path.file_name().unwrap_or_default().display().to_string(),
            decisions: self.steps.len(),
            sample: QueueProgress { done: judged.len(), total: self.members.len() },
            teaching: QueueProgress { done: taught, total: self.lessons.len() },
            accuracy: self.sample.accuracy(judged),
        }
    }

    /// None when the queue is done.
    pub fn next(&self, queue: Queue) -> Result<Option<NoteCard>, DeskError> {
        let is_open = |note: &&NoteRef| !self.is_reviewed(note) && !self.skipped.contains(note);
        let note = match queue {
            Queue::Sample => {
                self.members.iter().map(|(_, it)| it).find(|it| self.is_right(it).is_none())
            }
            Queue::Teaching => self.lessons.iter().map(|it| &it.note).find(is_open),
            Queue::Patient => None,
        };
        note.map(|note| self.card(note)).transpose()
    }

    /// Until the review is next opened. The sample has no skipping, which would flatter the classifier.
    pub fn skip(&mut self, note: NoteRef) {
        self.skipped.insert(note);
    }

    pub fn card(&self, wanted: &NoteRef) -> Result<NoteCard, DeskError> {
        let standing = self.find(wanted)?;
        let (note, read) = (self.notes.read(standing)?, &standing.counted.filing.facts);
        let explanation = &self.classifier.explain(&note);
        let marked = Marked { text: note.text.expose(), explanation };
        Ok(NoteCard {
            note: wanted.clone(),
            date: note.date,
            is_field: note.field.is_some(),
            has_keyword: standing.kept.has_keyword,
            confidence: explanation.document.confidence,
            read: Reading::of(read),
            particulars: words::particulars(read),
            reviewed: standing.counted.correction.map(|_| Reading::of(&standing.counted.facts())),
            passages: marked.passages(),
            sentences_left_out: marked.sentences_left_out(),
            copies: self.lessons.iter().find(|it| it.note == *wanted).map_or(0, |it| it.copies),
        })
    }

    pub fn whole(&self, note: &NoteRef) -> Result<Passage, DeskError> {
        let note = self.notes.read(self.find(note)?)?;
        Ok(Marked { text: note.text.expose(), explanation: &self.classifier.explain(&note) }
            .whole())
    }

    fn find<'a>(&'a self, note: &'a NoteRef) -> Result<Standing<'a>, DeskError> {
        self.notes.find(note).ok_or(DeskError::NotFound)
    }

    pub fn decide(&mut self, Decision { note, queue, reading }: Decision) -> Result<(), DeskError> {
        let standing = self.find(&note)?;
        let (read, checksum) = (&standing.counted.filing.facts, standing.counted.filing.text_read);
        let (born, quit_months) =
            (self.query.person(&note.patient_id).born, self.classifier.quit_months());
        let correction =
            reading.map(|it| it.correcting(read, Limits { born, quit_months })).transpose()?;
        let checksum = checksum.map(|it| it.fingerprint);
        let correction = correction.map(|it| Correction { checksum, ..it }).unwrap_or_default();
        // Second thoughts on a patient's page leave a note in the sample.
        let is_in_sample = self.members.iter().any(|(_, member)| *member == note)
            && (queue == Queue::Sample || sample_label(&self.notes, standing).is_some());
        let queue = match queue {
            _ if is_in_sample => Queue::Sample,
            Queue::Sample => return Err(DeskError::NotFound),
            queue => queue,
        };
        let left = Some(correction.applied_to(read)).filter(|_| !correction.is_withdrawal());
        let (pack_years, quit_date) =
            left.map(|it| (it.pack_years, it.quit_date)).unwrap_or_default();
        let mark = Mark { pack_years, quit_date, ..Mark::of_queue(queue) };
        self.save(standing.subject(), correction, mark)
    }

    /// Adds a line too, since the file may have reached the service already.
    pub fn undo(&mut self) -> Result<Undone, DeskError> {
        let Step { subject, queue, before } = self.steps.last().ok_or(DeskError::NothingToUndo)?;
        let undone = Undone { queue: *queue, note: self.notes.locate(subject) };
        let mark = before.mark.clone().unwrap_or(Mark::of_queue(Queue::Patient));
        self.save(subject.clone(), before.correction, Mark { undoes: true, ..mark })?;
        Ok(undone)
    }

    fn save(
        &mut self,
        subject: Subject,
        correction: Correction,
        mark: Mark,
    ) -> Result<(), DeskError> {
        let sample = (!self.is_sample_saved).then(|| self.sample.clone());
        let said = Said { correction, mark: Some(Mark { sample, ..mark }) };
        self.work.append(&subject, &said).map_err(DeskError::NotSaved)?;
        self.is_sample_saved = true;
        let patient = self.notes.survivor(&subject.0);
        enter(&mut self.notes, &mut self.steps, subject, said);
        self.roster.refresh(&patient, &self.notes, &self.query);
        Ok(())
    }

    pub fn patients(&self, filter: &Filter) -> RosterPage {
        self.roster.page(filter, &self.notes, &self.query)
    }

    pub fn write_csv(&self, out: &mut impl Write, list: (Listing, &Filter)) -> io::Result<()> {
        self.roster.write_csv(out, list, &self.notes, &self.query)
    }

    pub fn patient(&self, patient: &PatientId, pages: usize) -> Result<PatientPage, DeskError> {
        let page = PatientPage::new((patient, pages), &self.notes, &self.classifier, &self.query)?;
        page.ok_or(DeskError::NotFound)
    }
}

/// Takes in a line of the work file.
fn enter(notes: &mut Collection, steps: &mut Vec<Step>, subject: Subject, said: Said) {
    match &said.mark {
        Some(mark) if !mark.undoes => {
            let before = notes.last_said(&subject).cloned().unwrap_or_default();
            steps.push(Step { subject: subject.clone(), queue: mark.queue, before });
        }
        _ => _ = steps.pop(),
    }
    notes.correct(subject, said);
}
