//! Numbers that take several terms: words, fractions, ranges and bounds.

use super::{Amount, Bound, Concept::*, Term, Terms};

/// One figure, which may take several terms: "thirty five", "1 1/2".
pub(super) fn figure(terms: &[Term]) -> Option<(Amount, usize)> {
    let first = terms.first()?;
    if let Some(most) = first.unit(Vague) {
        return Some((Amount::up_to(most), 1));
    }
    let read =
        |term: &Term| term.number().or(term.unit(Number).or(term.unit(Extra)).map(Amount::exactly));
    let (mut amount, mut length) = (read(first)?, 1);
    if first.is(Extra) && terms.is_at(1, Determiner) && terms.is_at(2, CountUnit) {
        return Some((amount, 2));
    }
    // "Nineteen eighty-two", "twenty fifteen".
    let is_word = |at: usize, range: std::ops::RangeInclusive<f32>| {
        terms.get(at).and_then(|it| it.unit(Number)).is_some_and(|it| range.contains(&it))
    };
    if is_word(0, 19.0..=20.0) && is_word(1, 10.0..=90.0) {
        let (year, taken) = figure(terms[1..].head(2))?;
        return Some((year.plus(amount.low * 100.0), 1 + taken));
    }
    while let Some(next) = terms.get(length).and_then(read) {
        let fraction = next.high < 1.0 && amount.high >= 1.0 && amount.high.fract() == 0.0;
        let units = first.is(Number)
            && terms[length].is(Number)
            && amount.high >= 20.0
            && amount.high % 10.0 == 0.0;
        if fraction && amount.low < amount.high {
            amount.high += next.high;
        } else if fraction
            || (units && next.high < if amount.high % 100.0 == 0.0 { 100.0 } else { 10.0 })
        {
            amount = amount.plus(next.high);
        } else {
            break;
        }
        length += 1;
    }
    Some((amount, length))
}

/// A figure or a range, with its "more than" or "less than".
pub(super) fn number(terms: &[Term]) -> Option<(Amount, usize)> {
    let bound = match terms.first()? {
        term if term.is(MoreThan) => Bound::AtLeast,
        term if term.is(LessThan) => Bound::AtMost,
        _ => Bound::Exact,
    };
    let mut length = usize::from(bound != Bound::Exact);
    let article = || {
        // "A PPD" is a skin test.
        let before_unit =
            terms.is_at(length + 1, CountUnit | TimeUnit) && !terms.is_at(length + 1, PerTime);
        (terms.is_at(length, One) && terms.is_at(length, Determiner) && before_unit)
            .then_some((Amount::exactly(1.0), 1))
    };
    let (mut amount, taken) = figure(&terms[length..]).or_else(article)?;
    length += taken;
    // "40- to 50-pack-year".
    length += usize::from(terms.is_at(length, Dash) && terms.is_at(length + 1, To));
    if terms.is_at(length, To | Dash | Or)
        && let Some((high, taken)) = figure(&terms[length + 1..])
        && high.low > amount.high
        && (amount.low < 1900.0) == (high.low < 1900.0)
    {
        amount.high = high.high;
        length += 1 + taken;
    }
    if terms.is_at(length, Plus)
        && (terms[length].start == terms[length - 1].end
            || terms.is_at(length + 1, PackYears | TimeUnit | CountUnit))
    {
        amount.bound = Bound::AtLeast;
        length += 1;
    } else if amount.bound == Bound::Exact {
        amount.bound = bound;
    }
    Some((amount, length))
}
