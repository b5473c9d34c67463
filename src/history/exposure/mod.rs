//! Step 4: pack-years. Each note's total is carried forward at the documented rates, and the total
//! that most notes agree on stands.

mod rates;

use chrono::NaiveDate;

use self::rates::Rates;
use super::{
    Entry,
    calendar::{Calendar, Span, years_after},
    conflict,
    course::Course,
    quit::Quit,
};
use crate::domain::{Conflict, ConflictKind, History, Label};

/// Totals agree if the lower is at least this share of the higher.
const AGREEMENT: f64 = 0.75;
/// A total this many times another has a digit too many.
const TYPO: f64 = 7.0;
/// A total that exceeds this is doubted against any that it dwarfs.
const RARE_TOTAL: f64 = 100.0;
/// By how many years a start may follow a note of smoking, or another account of the start.
const LEEWAY_OF_A_NOTE: f64 = 1.0;
const LEEWAY_OF_A_START: f64 = 15.0;
const FEW_YEARS: f32 = 10.0;
/// Years seen only between notes are reported, as a floor, once they come to this many pack-years.
const TELLING_FLOOR: f64 = 20.0;

/// One way to the patient's total.
#[derive(Clone)]
struct Estimate<'a> {
    entry: &'a Entry,
    /// The total when the note first gave it.
    figure: f64,
    /// What was smoked after that.
    added: f64,
    is_floor: bool,
    /// The note gives the total itself.
    is_stated: bool,
    /// The day from which `added` counts.
    since: Option<NaiveDate>,
}

impl Estimate<'_> {
    fn total(&self) -> f64 {
        self.figure + self.added
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.total().min(other.total()) >= AGREEMENT * self.total().max(other.total())
    }

    fn weight(&self) -> f64 {
        match self.entry.details() {
            details if details.has_checked_figures && self.is_stated => 100.0,
            details if details.corrects_record => 10.0,
            _ => 1.0,
        }
    }
}

/// A history with only the fields on pack-years.
pub fn add_up(
    course: &Course,
    calendar: Calendar,
    quit: &Quit,
    conflicts: &mut Vec<Conflict>,
) -> History {
    let rates = Rates::new(course, calendar, quit.likely);
    let packs_a_day = rates.newest().filter(|_| course.status() == Label::CurrentSmoker);
    let blank = History {
        packs_a_day: packs_a_day.map(|packs| rounded(packs, 100.0)),
        ..History::default()
    };
    let mut estimates = without_typos(estimates(course, calendar, &rates));
    if estimates.is_empty() {
        estimates.extend(without_a_total(course, &rates));
    }
    let Some((best, rival)) = weigh(&estimates) else { return blank };
    let range = best
        .entry
        .details()
        .pack_years_range
        .filter(|_| best.entry.facts.pack_years == Some(best.figure));
    let mut range = range.map(|ends| ends.map(|end| end + best.added));
    if let Some(rival) = rival {
        conflicts.push(conflict(ConflictKind::PackYears, [best.entry, rival.entry]));
        let [least, most] = range.unwrap_or([best.total(); 2]);
        range = Some([least.min(rival.total()), most.max(rival.total())]);
    }
    let is_as_written = best.added == 0.0 && best.entry.facts.pack_years == Some(best.figure);
    let mut others = if is_as_written {
        Vec::new()
    } else {
        rates.sources(best.since.filter(|_| best.figure > 0.0))
    };
    others.extend(quit.dated.map(|(_, entry)| entry).filter(|_| best.added > 0.0));
    let mut other_ids = Vec::from_iter(others.iter().map(|it| it.note_id.clone()));
    other_ids.dedup();
    other_ids.retain(|id| *id != best.entry.note_id);
    History {
        pack_years: Some(if is_as_written { best.figure } else { rounded(best.total(), 10.0) }),
        pack_years_at_least: best.is_floor,
        pack_years_range: range.map(|ends| ends.map(|end| rounded(end, 10.0))),
        pack_years_note_id: Some(best.entry.note_id.clone()),
        pack_years_other_note_ids: other_ids,
        pack_years_date: others.iter().map(|it| it.date()).fold(best.entry.date(), Option::max),
        ..blank
    }
}

fn rounded(figure: f64, steps_in_one: f64) -> f64 {
    (figure * steps_in_one).round() / steps_in_one
}

/// One for each note with a total, with years of smoking or with a start, from the oldest.
fn estimates<'a>(course: &Course<'a>, calendar: Calendar, rates: &Rates) -> Vec<Estimate<'a>> {
    let mut estimates: Vec<Estimate> = Vec::new();
    let smoking = || course.entries.iter().filter(|it| it.says().has_smoked());
    let started = |it: &Entry| Some(calendar.span(it.details().started?, it.date())?.middle());
    let noted = smoking().filter_map(|it| years_after(it.date()?, LEEWAY_OF_A_NOTE));
    let known_by =
        noted.chain(smoking().filter_map(|it| years_after(started(it)?, LEEWAY_OF_A_START))).min();
    for &entry in smoking().filter(|it| !course.is_stale(it)) {
        let Some(mut estimate) = estimate(entry, calendar, rates) else { continue };
        // Years that begin after smoking is known to have are those of one spell.
        let began = started(entry).max(start_by_years(entry, rates));
        // "Ex-smoker, three years" may as well be the time since quitting.
        let details = entry.details();
        let may_be_years_off = entry.says() == Label::PastSmoker
            && details.packs_a_day.is_none()
            && details.years_smoked.is_some_and(|years| years < FEW_YEARS);
        let is_one_spell = may_be_years_off
            || details.reports_relapse
            || began.zip(known_by).is_some_and(|(began, known)| began > known);
        estimate.is_floor |= is_one_spell && !estimate.is_stated;
        // A total that has not moved is as old as its first telling.
        let is_same = |it: &&Estimate| {
            it.figure == estimate.figure && it.figure > 0.0 && it.is_floor == estimate.is_floor
        };
        if let Some(first) = estimates.iter().find(is_same).filter(|_| estimate.weight() == 1.0) {
            (estimate.added, estimate.since) = (first.added, first.since);
        }
        estimates.push(estimate);
    }
    estimates
}

fn start_by_years(entry: &Entry, rates: &Rates) -> Option<NaiveDate> {
    years_after(rates.counted_to(entry)?, -f64::from(entry.details().years_smoked?))
}

fn estimate<'a>(entry: &'a Entry, calendar: Calendar, rates: &Rates) -> Option<Estimate<'a>> {
    let (facts, details) = (&entry.facts, entry.details());
    let from = |figure: f64, since: Option<NaiveDate>, is_floor| {
        let added = since.map_or(0.0, |since| rates.smoked_since(since));
        Estimate { entry, figure, added, is_floor, is_stated: false, since }
    };
    let told_start =
        details.started.and_then(|time| calendar.span(time, entry.date())).map(Span::middle);
    let start = told_start.or_else(|| start_by_years(entry, rates));
    let by_rates = start
        .map(|day| from(0.0, Some(day), rates.begin_after_a_change()))
        .filter(|it| it.added > 0.0);
    let Some(figure) = facts.pack_years else {
        let by_years = || Some(f64::from(details.years_smoked?) * rates.first()?);
        return by_rates
            .or_else(|| Some(from(by_years()?, entry.date(), rates.begin_after_a_change())));
    };
    let as_written = |figure| Estimate {
        is_stated: !details.is_total_computed,
        ..from(figure, entry.date(), facts.pack_years_at_least)
    };
    if details.has_checked_figures {
        return Some(as_written(figure));
    }
    let product = details
        .packs_a_day
        .zip(details.years_smoked)
        .map(|(packs, years)| f64::from(packs * years));
    let has_wrong_digits = |product: &f64| {
        *product >= TYPO * figure || (figure >= TYPO * product && !details.is_new_rate)
    };
    let own = as_written(product.filter(has_wrong_digits).unwrap_or(figure));
    let is_product = product.is_some_and(|it| (it - figure).abs() < 1.0);
    // A low rate of today, times all the years, forgets the heavier ones.
    let was_heavier =
        details.packs_a_day.is_some_and(|packs| rates.was_heavier_than(packs.into(), entry.date()));
    let understates = (is_product && details.is_new_rate)
        || (was_heavier && (is_product || details.is_total_computed));
    // The note's own sum may have taken a pause for the years of smoking.
    let is_dwarfed = |whole: &Estimate| {
        details.is_total_computed && told_start.is_some() && whole.total() >= TYPO * own.total()
    };
    match by_rates.filter(|it| it.total() > own.total()) {
        Some(by_rates) if is_dwarfed(&by_rates) => Some(by_rates),
        by_rates if understates => Some(Estimate { is_floor: true, ..by_rates.unwrap_or(own) }),
        _ => Some(own),
    }
}

/// The lower total stands if more notes give it, or as many and the higher is rare.
fn without_typos(estimates: Vec<Estimate>) -> Vec<Estimate> {
    let is_typo = |it: &Estimate| {
        let exact = || estimates.iter().filter(|other| !other.is_floor);
        let dwarfed = exact().filter(|other| it.figure >= TYPO * other.total()).count();
        let is_alike = |other: &&Estimate| {
            it.agrees_with(other) && (std::ptr::eq(it, *other) || !other.entry.repeats(it.entry))
        };
        let alike = exact().filter(is_alike).count();
        it.weight() == 1.0 && dwarfed > 0 && (dwarfed > alike || it.figure >= RARE_TOTAL)
    };
    estimates.iter().filter(|it| !is_typo(it)).cloned().collect()
}

/// Someone who has never smoked cigarettes has none. Otherwise the years between notes give a floor.
fn without_a_total<'a>(course: &Course<'a>, rates: &Rates<'a>) -> Option<Estimate<'a>> {
    let none = |entry| Estimate {
        entry,
        figure: 0.0,
        added: 0.0,
        is_floor: false,
        is_stated: true,
        since: None,
    };
    let Some(&entry) = rates.sources(None).first() else {
        return course.entries.iter().copied().rfind(|it| it.details().never_cigarettes).map(none);
    };
    let added = rates.smoked_since(entry.date()?);
    (added >= TELLING_FLOOR).then(|| Estimate { added, is_floor: true, ..none(entry) })
}

/// The best estimate, and one that disagrees with over half as much support.
fn weigh<'e, 'a>(all: &'e [Estimate<'a>]) -> Option<(&'e Estimate<'a>, Option<&'e Estimate<'a>>)> {
    let by_total = |a: &&Estimate, b: &&Estimate| a.total().total_cmp(&b.total());
    let exact = || all.iter().filter(|it| !it.is_floor);
    let support = |it: &Estimate| {
        exact().filter(|other| it.agrees_with(other)).map(Estimate::weight).sum::<f64>()
    };
    let by_support =
        |a: &&Estimate, b: &&Estimate| support(a).total_cmp(&support(b)).then(by_total(a, b));
    let floor = all.iter().filter(|it| it.is_floor).max_by(by_total);
    let Some(centre) = exact().max_by(by_support) else { return Some((floor?, None)) };
    // Among those that agree, a note's own total is trusted before one worked out, and the newest of those.
    let rank = |it: &&Estimate| (it.weight() as u32, it.is_stated, it.figure > 0.0, it.since);
    let best = exact().filter(|it| centre.agrees_with(it)).max_by_key(rank)?;
    if let Some(floor) = floor.filter(|floor| {
        floor.total() > best.total() && best.weight() == 1.0 && !floor.agrees_with(best)
    }) {
        return Some((floor, None));
    }
    let rival =
        exact().filter(|it| !centre.agrees_with(it) && !best.agrees_with(it)).max_by(by_support);
    Some((best, rival.filter(|rival| 2.0 * support(rival) > support(centre))))
}
