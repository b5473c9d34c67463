//! Which notes a history reads: all of a short chart, and a bounded number of a long one.
//!
//! Selecting from parts of a chart, and then from what those gave, yields the same notes as
//! selecting from the whole. That is what lets the ledger keep a selection for each page.

use super::Entry;
use crate::domain::{Details, Facts, Label};

/// How many notes of one kind are kept, and how many of those may say exactly the same.
struct Quota {
    of_a_kind: usize,
    alike: usize,
}

const NEWEST: Quota = Quota { of_a_kind: 8, alike: 3 };
/// The first telling dates whatever is copied after it.
const OLDEST: Quota = Quota { of_a_kind: 4, alike: 1 };
const KINDS: usize = 9;

/// The notes to keep, from the oldest. Undated ones come first, and on one day the highest label comes last.
pub fn select<'a>(mut notes: Vec<(&'a str, &'a Facts)>) -> Vec<Entry> {
    let order =
        |&(note_id, it): &(&'a str, &Facts)| (it.day, it.label_that_day(), it.never, note_id);
    // Merged patients can each have a note with one id.
    let stored = |facts| postcard::to_stdvec(facts).ok();
    notes.sort_unstable_by(|a, b| {
        order(a).cmp(&order(b)).then_with(|| stored(a.1).cmp(&stored(b.1)))
    });
    let mut is_kept = vec![notes.len() <= NEWEST.alike; notes.len()];
    if notes.len() > NEWEST.alike {
        let facts = || notes.iter().map(|(_, facts)| *facts).enumerate();
        NEWEST.mark(facts().rev(), &mut is_kept);
        OLDEST.mark(facts(), &mut is_kept);
    }
    let kept = notes.into_iter().zip(is_kept).filter(|(_, is_kept)| *is_kept);
    kept.map(|((note_id, facts), _)| Entry { note_id: note_id.to_owned(), facts: facts.clone() })
        .collect()
}

impl Quota {
    fn mark<'a>(&self, notes: impl Iterator<Item = (usize, &'a Facts)>, is_kept: &mut [bool]) {
        let mut kept: [Vec<&Facts>; KINDS] = Default::default();
        for (at, facts) in notes {
            let kept = &mut kept[kind(facts)];
            if kept.len() < self.of_a_kind
                && kept.iter().filter(|other| are_alike(facts, other)).count() < self.alike
            {
                kept.push(facts);
                is_kept[at] = true;
            }
        }
    }
}

/// Rare and telling notes have kinds of their own, so that routine ones never crowd them out.
fn kind(facts: &Facts) -> usize {
    let details = facts.details();
    let has_total =
        facts.pack_years.is_some() || details.years_smoked.is_some() || details.started.is_some();
    match facts.label_that_day() {
        Label::Unknown if !details.is_quit_unnamed => 8,
        _ if details.has_checked_figures || details.corrects_record || details.reports_relapse => 0,
        _ if facts.quit_date.is_some()
            || details.quit.is_some()
            || !details.quit_occasions.is_empty() =>
        {
            1
        }
        _ if has_total => 2,
        Label::CurrentSmoker => 3,
        Label::PastSmoker => 4,
        Label::Smoker => 5,
        _ if facts.never => 6,
        Label::NonSmoker | Label::Unknown => 7,
    }
}

/// The same words, and nothing else that differs but what moves with the note's date.
fn are_alike(a: &Facts, b: &Facts) -> bool {
    let figures = |it: &Details| (it.packs_a_day, it.years_smoked, it.started, it.quit);
    let said = |it: &Facts| {
        let stated_date = it.quit_date.filter(|_| it.details().quit.is_none());
        (it.label_that_day(), it.pack_years, stated_date, figures(it.details()))
    };
    let (ours, theirs) = (a.details(), b.details());
    ours.wording == theirs.wording && ours.occasions == theirs.occasions && said(a) == said(b)
}
