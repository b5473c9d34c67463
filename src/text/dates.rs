//! Joins months, days and years into dates.

use super::{Amount, Calendar, Concept::*, Term, Terms, Value, When, Year, numerals::YEARS};

pub(super) fn join(text: &str, terms: &mut Vec<Term>) {
    join_dates(text, terms);
    join_periods(text, terms);
}

/// "01/01/1981 - 01/01/1998" is a period, and "2003-present" a start.
fn join_periods(text: &str, terms: &mut Vec<Term>) {
    let year = |term: &Term| u16::try_from(term.time()?.date(None)?.year()).ok();
    for at in (0..terms.len()).rev() {
        let Some(first) = year(&terms[at]) else { continue };
        let link = terms[at + 1..]
            .head(3)
            .iter()
            .take_while(|it| it.is(Dash | To | Until | LineBreak | Colon | Determiner))
            .count();
        let is_linked = terms[at + 1..][..link].has(To | Until)
            || text[terms[at].end..].trim_start_matches(' ').starts_with(['-', '–']);
        let Some(end) = terms.get(at + 1 + link).filter(|_| is_linked) else { continue };
        if end.is(Now) && end.is(Loose) && !terms.is_at(at + 2 + link, Smoking) {
            terms[at].concepts |= Start;
            terms[at + 1 + link].concepts = Now.into();
            terms.drain(at + 1..at + 1 + link);
        } else if let Some(last) = year(end).filter(|last| *last > first + 1) {
            let period = Term::spanning(&terms[at..at + 2 + link], Value::Years(first, last));
            terms.splice(at..at + 2 + link, [period]);
        }
    }
}

fn join_dates(text: &str, terms: &mut Vec<Term>) {
    let (mut read, mut written) = (0, 0);
    while read < terms.len() {
        let before = terms[..written].last();
        let may_start = (terms[read].has_value() || terms[read].is(Century))
            && !is_only_a_limit(&terms[..written], &terms[read]);
        let (term, length) = match may_start.then(|| date(text, before, &terms[read..])).flatten() {
            Some((value, length)) => {
                let mut term = Term::spanning(&terms[read..read + length], value);
                if length == 1 && terms[read].is(Recently | Detail) {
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

/// "Quit before 2010" gives no year.
fn is_only_a_limit(before: &[Term], term: &Term) -> bool {
    let says_before = before.ends_in(Ago) && before.ends_in(Loose)
        || matches!(before, [.., prior, to] if prior.is(Former) && to.is(To));
    says_before && before.tail(4).has(Quit) && term.number().is_some_and(|it| it.low > 1000.0)
}

fn date(text: &str, before: Option<&Term>, terms: &[Term]) -> Option<(Value, usize)> {
    let on = |calendar| Value::Time(When::On(calendar));
    let first = &terms[0];
    if let Some(days) = first.unit(Recently) {
        return Some((Value::Time(When::Ago(Amount::up_to(days))), 1));
    }
    if let Value::Duration(days) = first.value {
        // "Ten years earlier", but not "for ten years previously".
        let next = terms.get(1)?;
        let looks_back = next.is(Former) && next.is(Loose) && !terms.is_at(2, Smoking);
        let is_ago = (next.is(Ago) && !next.is(Loose))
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
    if let Some((calendar, length)) =
        hyphenated_month(text, terms).or_else(|| named_month(before, terms))
    {
        return Some((on(calendar), length));
    }
    // "Quit in 96", but not "in 30 minutes".
    let follows_link =
        before.is_some_and(|term| term.is(In | Quit | Since | Until) && !term.is(Within));
    let ends_phrase = terms.len() == 1
        || terms.is_at(1, Pause | FullStop | LineBreak | And | Contrast | Companion)
        || terms.is_at(1, Yes | No | Pronoun | Reports | Possessive | Relative | Quit | Tense);
    if let Some(year) = short_year(first).filter(|_| follows_link && ends_phrase) {
        return Some((on(Calendar::year(year)), 1));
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

/// Two digits that are not written as a day is: "96", "ninety-six", "05".
fn short_year(term: &Term) -> Option<Year> {
    let digits = term.number()?.whole()?;
    let is_padded = digits < 10 && term.span().len() == 2 && term.rules.is_none();
    (is_padded || (32..100).contains(&digits)).then_some(Year::Short(digits))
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

/// A spreadsheet's "Jun-16", whose digits are the year.
fn hyphenated_month(text: &str, terms: &[Term]) -> Option<(Calendar, usize)> {
    let [name, digits, ..] = terms else { return None };
    let is_hyphenated = text.get(name.end..digits.start) == Some("-") && digits.span().len() == 2;
    let year = digits.number()?.whole().filter(|_| is_hyphenated)?;
    Some((Calendar::month(Year::Short(year), name.unit(Month)? as u16), 2))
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
    let has_full_year = terms.get(skip(name_at + 2)..).and_then(year).is_some();
    if let Some(year) = terms.get(name_at + 1).and_then(short_year)
        && !has_full_year
        && !name.is(Season | Loose)
    {
        let day = day_at(0).and_then(|day| Calendar::day(year, month, day));
        return Some((day.unwrap_or(Calendar::month(year, month)), name_at + 2));
    }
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
