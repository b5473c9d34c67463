//! Step 3: the date of the quit that still holds.

use chrono::{Datelike, Days, NaiveDate};

use super::{
    Entry,
    calendar::{Calendar, Span, time_of_quit, years_after, years_between},
    conflict,
    course::{Course, Spell},
};
use crate::domain::{Conflict, ConflictKind, Label, PartialDate, QuitRange, Time};

/// Accounts that are no further apart than this, in years, are of one quit.
const SAME_QUIT: f64 = 1.6;
/// A quit that is told within this many years is remembered well.
const FRESH: f64 = 1.5;
const WEIGHT_IF_FRESH: f64 = 5.0;
/// A reported quit between two notes that are no further apart, in years, is dated to the middle.
const NARROW: f64 = 2.0;

#[derive(Default)]
pub struct Quit<'a> {
    pub dated: Option<(PartialDate, &'a Entry)>,
    /// Unless `dated` says it all.
    pub range: Option<QuitRange>,
    /// The day up to which smoking is counted.
    pub likely: Option<NaiveDate>,
}

/// What one note says of when.
#[derive(Clone, Copy)]
struct Account<'a> {
    entry: &'a Entry,
    date: PartialDate,
    span: Span,
    weight: f64,
}

pub fn date<'a>(
    course: &Course<'a>,
    calendar: Calendar,
    conflicts: &mut Vec<Conflict>,
) -> Quit<'a> {
    let Some(spell) = course.spells.last().filter(|_| course.status() == Label::PastSmoker) else {
        return Quit::default();
    };
    let smoking = course.last_smoking();
    let (not_before, not_after) = (smoking.and_then(Entry::date), stopped_by(spell));
    let told = first_tellings(spell);
    let is_possible = |entry: &&Entry| {
        let by = calendar.quit_by(entry).and_then(|by| years_after(by, leeway(entry)));
        by.is_none_or(|by| Some(by) >= not_before)
    };
    let (possible, impossible): (Vec<&Entry>, Vec<_>) = told.into_iter().partition(is_possible);
    let accounts = accounts(&possible, calendar);
    let Some((best, rival)) = weigh(&accounts) else {
        let was_true_once = |it: &&Entry| {
            course.entries.iter().any(|earlier| {
                earlier.date() <= not_before && time_of_quit(earlier) == time_of_quit(it)
            })
        };
        if let Some(wrong) = impossible.into_iter().rfind(|it| !was_true_once(it)) {
            conflicts.push(conflict(ConflictKind::QuitDate, smoking.into_iter().chain([wrong])));
        }
        return between_notes(spell, &possible, calendar, not_before, not_after);
    };
    // A date is worth more than a denial, which may have come between two spells of smoking.
    let last = not_after.filter(|day| *day >= best.span.earliest).or(best.entry.date());
    let mut span = best.span.within(not_before, last);
    let likely = Some(span.middle());
    if let (Some(Time::By(_)), Some(smoking)) = (time_of_quit(best.entry), not_before) {
        span.earliest = smoking;
    }
    if let Some(rival) = rival {
        conflicts.push(conflict(ConflictKind::QuitDate, [best.entry, rival.entry]));
        span.earliest = span.earliest.min(rival.span.earliest);
        span.latest = span.latest.max(rival.span.latest);
    }
    let is_tied =
        rival.is_some_and(|rival| support(&rival, &accounts) >= support(&best, &accounts));
    let stated = Span::from(best.date);
    let is_wider = span.earliest < stated.earliest || span.latest > stated.latest;
    Quit {
        dated: (!is_tied).then_some((best.date, best.entry)),
        range: is_wider
            .then_some(QuitRange { earliest: Some(span.earliest), latest: Some(span.latest) }),
        likely,
    }
}

/// The first note that shows the smoking to be over. "Never" shows only that nobody asked.
fn stopped_by(spell: &Spell) -> Option<NaiveDate> {
    let dates = |it: &&Entry| it.date();
    spell.entries.iter().filter(|it| !it.facts.never).find_map(dates).or(spell.last().date())
}

/// By how many years a note of smoking may follow the quit as told, without refuting it.
fn leeway(entry: &Entry) -> f64 {
    if matches!(time_of_quit(entry), Some(Time::On(_))) { 0.1 } else { 0.5 }
}

/// The notes that date the quit. "Ten years ago" means something only the first time.
fn first_tellings<'a>(spell: &Spell<'a>) -> Vec<&'a Entry> {
    let mut told: Vec<&Entry> = Vec::new();
    for &entry in &spell.entries {
        let Some(time) = time_of_quit(entry) else { continue };
        let is_relative = matches!(time, Time::Ago(_) | Time::AgoBetween(..));
        let is_said = |it: &&Entry| {
            (is_relative && it.details().quit == Some(time) && it.date().is_some())
                || (entry.repeats(it) && time_of_quit(it) != Some(time))
        };
        if !told.iter().any(is_said) {
            told.push(entry);
        }
    }
    told
}

/// Those of the last quit. A note written before a later, freshly told quit is no rival account of it.
fn accounts<'a>(told: &[&'a Entry], calendar: Calendar) -> Vec<Account<'a>> {
    let account = |(at, &entry): (usize, &&'a Entry)| {
        let (date, span) = (calendar.quit_date(entry)?, calendar.quit(entry)?);
        let is_fresh = entry.date().is_some_and(|day| years_between(span.middle(), day) <= FRESH);
        let weight = match time_of_quit(entry)? {
            _ if entry.details().has_checked_figures => 100.0,
            _ if told[..at].iter().any(|earlier| entry.repeats(earlier)) => 0.5,
            _ if entry.details().corrects_record => 10.0,
            Time::By(_) => 0.5,
            _ if is_fresh && entry.details().reports_quit => WEIGHT_IF_FRESH,
            Time::On(_) => 2.0,
            Time::AtAge(_) => 1.5,
            Time::Ago(_) | Time::AgoBetween(..) => 1.0,
        };
        Some(Account { entry, date, span, weight })
    };
    let all = Vec::from_iter(told.iter().enumerate().filter_map(account));
    let is_overtaken = |old: &Account| {
        let first_told =
            all.iter().find(|it| old.entry.repeats(it.entry)).unwrap_or(old).entry.date();
        all.iter().any(|new| {
            first_told.is_some_and(|told| told < new.span.earliest)
                && new.weight >= WEIGHT_IF_FRESH
                && !agree(old, new)
        })
    };
    let standing = Vec::from_iter(all.iter().filter(|it| !is_overtaken(it)).copied());
    if standing.is_empty() { all } else { standing }
}

fn agree(a: &Account, b: &Account) -> bool {
    years_between(a.span.middle(), b.span.middle()).abs() <= SAME_QUIT
}

fn support(account: &Account, all: &[Account]) -> f64 {
    all.iter().filter(|other| agree(account, other)).map(|other| other.weight).sum()
}

/// The best account, and one that disagrees with over half as much support.
fn weigh<'a>(all: &[Account<'a>]) -> Option<(Account<'a>, Option<Account<'a>>)> {
    let precision = |it: &Account| -it.span.years();
    let by_support = |a: &&Account, b: &&Account| support(a, all).total_cmp(&support(b, all));
    let centre = all.iter().max_by(by_support)?;
    let agreeing = all.iter().filter(|it| agree(centre, it));
    let best = agreeing
        .max_by(|a, b| a.weight.total_cmp(&b.weight).then(precision(a).total_cmp(&precision(b))))?;
    let rival = all.iter().filter(|it| !agree(centre, it) && !agree(best, it)).max_by(by_support);
    // A date after the best account was written may be that of another quit, however little supports it.
    let may_be_later_quit =
        |rival: &Account| best.entry.date().is_some_and(|told| told < rival.span.earliest);
    let matters = |rival: &&Account| {
        2.0 * support(rival, all) > support(centre, all) || may_be_later_quit(rival)
    };
    Some((*best, rival.filter(matters).copied()))
}

/// With no date, the notes on either side bound the quit, and so does "over 20 years ago".
fn between_notes<'a>(
    spell: &Spell<'a>,
    bounding: &[&Entry],
    calendar: Calendar,
    mut earliest: Option<NaiveDate>,
    mut latest: Option<NaiveDate>,
) -> Quit<'a> {
    for entry in bounding {
        let from = calendar.quit(entry).map(|span| span.earliest);
        // "Less than 5 years ago" and "over 20" leave out the day itself.
        let by = calendar.quit_by(entry).and_then(|by| by.checked_sub_days(Days::new(1)));
        let (from, by) = (earliest.max(from), by.into_iter().chain(latest).min());
        if from.zip(by).is_none_or(|(from, by)| from <= by) {
            (earliest, latest) = (from, by);
        }
    }
    let span = earliest.zip(latest).map(|(earliest, latest)| Span { earliest, latest });
    let report = spell.entries.iter().find(|it| it.details().reports_quit);
    let year = span
        .filter(|it| it.years() <= NARROW)
        .and_then(|it| PartialDate::of_year(it.middle().year()));
    Quit {
        dated: year.zip(report.copied()),
        range: earliest.or(latest).map(|_| QuitRange { earliest, latest }),
        likely: span.map(Span::middle),
    }
}
