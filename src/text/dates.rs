//! Joins months, days and years into dates.

use super::{Amount, Calendar, Concept::*, Term, Terms, Value, When, Year, numerals::YEARS};

pub(super) fn join(terms: &mut Vec<Term>) {
    let (mut read, mut written) = (0, 0);
    while read < terms.len() {
        let before = terms[..written].last();
        let may_start = terms[read].has_value() || terms[read].is(Century);
        let (term, length) = match may_start.then(|| date(before, &terms[read..])).flatten() {
            Some((value, length)) => {
                let mut term = Term::spanning(&terms[read..read + length], value);
                if length == 1 && terms[read].is(Recently) {
                    (term.concepts, term.rules) = (terms[read].concepts, terms[read].rules);
                }
                (term, length)
            }
            None => (terms[read], 1),
        };
        terms[written] = term;
        (read, written) = (read + length, written + 1);
    }
    terms.truncate(written);
}

fn date(before: Option<&Term>, terms: &[Term]) -> Option<(Value, usize)> {
    let on = |calendar| Value::Time(When::On(calendar));
    let first = &terms[0];
    if let Some(days) = first.unit(Recently) {
        return Some((Value::Time(When::Ago(Amount::up_to(days))), 1));
    }
    if let Value::Duration(days) = first.value {
        // "Ten years earlier", but not "for ten years previously".
        let next = terms.get(1)?;
        let looks_back = next.is(Former) && next.is(Loose) && !terms.is_at(2, Smoking);
        let is_ago = next.is(Ago)
            || (looks_back && !before.is_some_and(|term| term.is(For) || term.is_rate()));
        return is_ago.then_some((Value::Time(When::Ago(days)), 2));
    }
    if let Value::Shorthand(days) = first.value {
        return match terms.get(1) {
            Some(next) if next.is(Ago) => Some((Value::Time(When::Ago(Amount::exactly(days))), 2)),
            _ => before?.is(For).then_some((Value::Duration(Amount::exactly(days)), 1)),
        };
    }
    if let Some(found) = years(before, terms) {
        return Some(found);
    }
    if let Some((calendar, length)) = named_month(before, terms) {
        return Some((on(calendar), length));
    }
    let after_number = before.is_some_and(|term| term.number().is_some());
    let (year, length) = year(terms).filter(|(_, length)| *length == 1 || !after_number)?;
    Some((on(Calendar::year(year)), length))
}

/// "1980-1990", "between 1980 and 1990".
fn years(before: Option<&Term>, terms: &[Term]) -> Option<(Value, usize)> {
    let amount = terms[0].number()?;
    let (first, mut last, mut length) = (amount.low as u16, amount.high as u16, 1);
    if let [_, link, end, ..] = terms
        && ((link.is(And) && before.is_some_and(|term| term.is(From))) || link.is(Until))
        && let Some(year) = end.number().and_then(Amount::whole)
    {
        (last, length) = (year, 3);
    }
    (YEARS.contains(&first) && YEARS.contains(&last) && first < last)
        .then_some((Value::Years(first, last), length))
}

fn year(terms: &[Term]) -> Option<(Year, usize)> {
    let first = terms.first()?;
    let whole = |term: &Term| term.number().and_then(Amount::whole);
    if let Some(back) = first.unit(RelativeYear) {
        Some((Year::Back(back as u16), 1))
    } else if first.is(Century) {
        let digits =
            terms.get(1).filter(|next| next.start == first.end && next.end - next.start == 2)?;
        Some((Year::Short(whole(digits)?), 2))
    } else {
        // "1990s" is no year.
        let is_decade =
            |next: &Term| next.start == first.end && next.is(Filler) && !next.is(Century);
        let is_other_figure =
            terms.get(1).is_some_and(|next| next.is(OtherUnit) || is_decade(next));
        whole(first)
            .filter(|year| YEARS.contains(year) && !is_other_figure)
            .map(|year| (Year::Full(year), 1))
    }
}

/// "3 June 2019", "June 3rd, 2019", "June of last year", "spring".
fn named_month(before: Option<&Term>, terms: &[Term]) -> Option<(Calendar, usize)> {
    let day_at = |at: usize| terms.get(at)?.number()?.whole().filter(|day| (1..=31).contains(day));
    let skip = |at: usize| {
        at + terms
            .iter()
            .skip(at)
            .take(2)
            .take_while(|term| term.is(Filler | Pause) && !term.is(Century) && !term.has_value())
            .count()
    };
    let name_at = if day_at(0).is_some() { skip(1) } else { 0 };
    let name = terms.get(name_at)?;
    let month = name.unit(Month).or(name.unit(Season))? as u16;
    let (day, mut length) = match day_at(name_at + 1) {
        Some(day) if name_at == 0 => (Some(day), 2),
        _ => (day_at(0), name_at + 1),
    };
    let year = match year(terms.get(skip(length)..)?) {
        Some((year, taken)) => {
            length = skip(length) + taken;
            year
        }
        // "May" and "fall" are also ordinary words.
        None if name.is(Loose)
            && day.is_none()
            && !before.is_some_and(|term| term.is(Filler | Since | Until)) =>
        {
            return None;
        }
        None => Year::Unstated,
    };
    let calendar = match day {
        _ if name.is(Season) => Calendar::months(year, month.saturating_sub(1), month + 1),
        Some(day) => Calendar::day(year, month, day)?,
        None => Calendar::month(year, month),
    };
    Some((calendar, length))
}
