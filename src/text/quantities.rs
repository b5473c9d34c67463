//! Joins numbers with their units: rates, pack-years, durations and ages.

use super::{
    Amount, Bound, CIGARETTES_PER_PACK,
    Concept::*,
    Concepts, DAYS_PER_YEAR, Term, Terms, Value, When,
    implied::{dates_an_event, implied_unit},
    numbers::{figure, number},
    numerals::YEARS,
};

/// What a joined term keeps of its parts: "one pack a day" still speaks of smoking.
const DROPPED: Concepts = Concepts::of(&[
    Number, Vague, Extra, One, MoreThan, LessThan, Plus, To, From, Per, TimeUnit, PerTime, Ago,
    YearsOld, Colon, Question, Dash, Or, And, Pause, No, Modal, Companion, Determiner, Until,
    Affirm, Yes, Filler, LineBreak, Cell, You, Patient, Agent, In, Unfinished, Former, Pronoun,
    Tense, Male, Female,
]);
/// "Packs of Marlboro Lights a day."
const WORDS_BEFORE_PER: usize = 4;
/// More than this is a case of beer.
const MOST_PACKS_A_DAY: f32 = 5.5;
/// Between a unit and its number.
const LABEL_WORDS: usize = 6;
pub(super) const AGES: std::ops::Range<f32> = 3.0..110.0;

pub(super) fn join(terms: &mut Vec<Term>) {
    let (mut at, mut written) = (0, 0);
    while at < terms.len() {
        // "Between one and two packs".
        let is_range = terms[..written].ends_in(From)
            && terms.is_at(at + 1, And)
            && terms.is_at(at + 3, CountUnit | PackYears | TimeUnit | Per);
        if is_range && figure(&terms[at..=at]).is_some() {
            terms[at + 1].concepts = To.into();
        }
        let (joined, rest) = (&terms[..written], &terms[at..]);
        let (mut term, length) = match read(joined.last(), rest) {
            Some((value, length)) => (merge(&rest[..length], value), length),
            None => (rest[0], 1),
        };
        // "Between 17 and 34 years of age".
        if let (Value::Time(When::AtAge(last)), [.., from, first, and]) = (term.value, joined)
            && let Some(age) =
                first.number().filter(|age| from.is(From) && and.is(And) && age.high < last)
        {
            term = Term { start: first.start, value: Value::Ages(age.low, last), ..term };
            written -= 2;
        }
        term.value = implied_unit(&terms[..written], term.value, &terms[at + length..])
            .unwrap_or(term.value);
        if matches!(term.value, Value::Time(When::AtAge(_)))
            && !term.is(Age)
            && dates_an_event(&terms[..written], &terms[at + length..])
        {
            term.concepts |= Age | Loose;
        }
        terms[written] = term;
        (at, written) = (at + length, written + 1);
    }
    terms.truncate(written);
}

/// The quantity that `terms` starts with, and how many of them it takes.
fn read(before: Option<&Term>, terms: &[Term]) -> Option<(Value, usize)> {
    if !terms[0].has_value() && !terms[0].is(MoreThan | LessThan | One | Age | PackYears) {
        return age_since(before, terms).or_else(|| count_per_day(before, terms));
    }
    age(terms)
        .or_else(|| measured(terms))
        .or_else(|| slot(terms))
        .or_else(|| uncounted(before, terms))
}

fn merge(parts: &[Term], value: Value) -> Term {
    let mut term = Term::spanning(parts, value);
    for part in parts {
        term.concepts |= part.concepts.without(DROPPED);
    }
    term.rules = parts.iter().find(|part| part.is(Smoking)).and_then(|part| part.rules);
    // A count per day settles what a "pack" is, unless it is a pack of something.
    if term.is_quantity() && !parts.iter().any(Term::is_foreign) {
        term.concepts = term.concepts.without(Doubtful);
    }
    if let Value::Number(amount)
    | Value::Rate(amount)
    | Value::PackYears(amount)
    | Value::Duration(amount) = value
        && amount.high == 0.0
    {
        term.concepts |= No;
    }
    term
}

fn age(terms: &[Term]) -> Option<(Value, usize)> {
    // "Age when quit smoking: 45".
    let label = 1 + usize::from(terms[0].is(Start | Quit) && terms.is_at(1, Smoking));
    let skipped = label + usize::from(terms.is_at(label, Colon | Question));
    let (amount, taken) = number(terms.get(skipped..).filter(|_| terms[0].is(Age))?)?;
    let length = skipped + taken;
    let years = terms.get(length).and_then(|term| term.unit(TimeUnit)) == Some(DAYS_PER_YEAR);
    // "At" also leads up to rates and times, so it makes an age only of a bare number.
    let other_unit = terms
        .is_at(length, CountUnit | PackYears | PerTime | TimeUnit | OtherUnit | Smoking | Month)
        || (terms.is_at(length, Colon) && terms[0].is(Loose))
        || is_per_unit(&terms[length..]);
    if amount.bound != Bound::Exact
        || !AGES.contains(&amount.low)
        || (other_unit && (terms[0].is(Loose) || !years))
    {
        return None;
    }
    let length = length + usize::from(years || terms.is_at(length, YearsOld));
    if terms.is_at(length, To | Until) || (terms.is_at(length, And) && terms[0].is(From)) {
        let from = length + 1 + usize::from(terms.is_at(length + 1, Age));
        if let Some((last, taken)) =
            figure(&terms[from..]).filter(|(last, _)| (amount.high..AGES.end).contains(&last.low))
            && !terms.is_at(from + taken, TimeUnit | OtherUnit | CountUnit)
        {
            return Some((Value::Ages(amount.low, last.low), from + taken));
        }
    }
    Some((ages(amount), length))
}

/// "Since she was 15", "until he was 40".
fn age_since(before: Option<&Term>, terms: &[Term]) -> Option<(Value, usize)> {
    let verb = usize::from(terms.is_at(0, Pronoun));
    if !before?.is(Since | Until) || !terms.is_at(verb, Tense) {
        return None;
    }
    let (amount, taken) =
        number(&terms[verb + 1..]).filter(|(amount, _)| AGES.contains(&amount.low))?;
    let length = verb + 1 + taken;
    Some((ages(amount), length + usize::from(terms.is_at(length, TimeUnit | YearsOld))))
}

/// A form's "Per day: 10", which leaves the cigarettes to its heading.
fn count_per_day(before: Option<&Term>, terms: &[Term]) -> Option<(Value, usize)> {
    let names_no_unit =
        before?.is(FullStop | LineBreak | Pause | Filler | Smoking) && !before?.is(CountUnit);
    let (days, label) = period(terms).filter(|_| names_no_unit && terms[0].is(Per))?;
    let value = &terms[label..];
    let mark = usize::from(value.is_at(0, Colon | Question));
    let value =
        Some(&value[mark..]).filter(|_| mark == 1 || before.is_some_and(|it| it.is(LineBreak)))?;
    let (count, taken) = number(value)?;
    let unit = value.get(taken).and_then(|it| it.unit(CountUnit));
    let has_own_period = with_unit(count, &value[taken..]).is_some();
    let (rate, length) = (count.times(unit.unwrap_or(1.0)), taken + usize::from(unit.is_some()));
    (days == 1.0 && !has_own_period && !value.is_at(taken, OtherUnit))
        .then_some((Value::Rate(rate), label + mark + length))
}

/// "Aged 15-16" is one moment; "aged 15-40" is a stretch.
fn ages(amount: Amount) -> Value {
    if amount.high - amount.low > 2.0 {
        Value::Ages(amount.low, amount.high)
    } else {
        Value::Time(When::AtAge(amount.low))
    }
}

/// A number and the unit after it, or the number alone.
fn measured(terms: &[Term]) -> Option<(Value, usize)> {
    let Some((amount, length)) = number(terms) else {
        // "Pack-a-day smoker" needs no number, but the slot "pack/day: 2" has its own.
        let one = terms[0].is(One) && terms[0].is(CountUnit) && slot(terms).is_none();
        return with_unit(Amount::exactly(1.0), terms).filter(|_| one);
    };
    let is_year = amount.low >= f32::from(*YEARS.start());
    match with_unit(amount, &terms[length..]).filter(|_| !is_year) {
        Some((value, taken)) => Some((value, length + taken)),
        None => (!terms[0].is(Determiner) || terms[0].is(Number))
            .then_some((Value::Number(amount), length)),
    }
}

/// "Years ago", "for years", "in the last year".
fn uncounted(before: Option<&Term>, terms: &[Term]) -> Option<(Value, usize)> {
    const SEVERAL: f32 = 8.0;
    let follows = |concept| before.is_some_and(|term| term.is(concept));
    // "The year after her stroke".
    let is_next_to_event =
        before.is_some_and(|it| it.is(Determiner)) && terms.is_at(1, After | Ago);
    let count = if follows(Within) || is_next_to_event {
        Amount::exactly(1.0)
    } else {
        Amount::up_to(SEVERAL)
    };
    with_unit(count, terms).filter(|_| {
        terms[0].is(TimeUnit)
            && (follows(For) || is_next_to_event || (terms.is_at(1, Ago) && !terms.is_at(1, Loose)))
    })
}

fn with_unit(amount: Amount, terms: &[Term]) -> Option<(Value, usize)> {
    let dash = usize::from(terms.is_at(0, Dash));
    let unit = terms.get(dash)?;
    // In "ten years and half a pack", the half is the pack's.
    let is_of_next_unit = unit.is(TimeUnit) && terms[dash + 1..].head(3).has(CountUnit);
    let extra = terms.get(dash + 1).and_then(|term| term.unit(Extra)).filter(|_| !is_of_next_unit);
    let amount = amount.plus(extra.unwrap_or(0.0));
    let length = dash + 1 + usize::from(extra.is_some());
    if unit.is(PackYears) {
        Some((Value::PackYears(amount), length))
    } else if unit.is(YearsOld) {
        Some((ages(amount), length))
    } else if let Some(cigarettes) = unit.unit(CountUnit) {
        let (days, taken) =
            if unit.is(PerTime) { (1.0, 0) } else { period_after(&terms[length..], cigarettes)? };
        let rate = amount.times(cigarettes / days);
        (rate.low <= MOST_PACKS_A_DAY * CIGARETTES_PER_PACK)
            .then_some((Value::Rate(rate), length + taken))
    } else if let Some(days) = unit.unit(TimeUnit) {
        let or_more = terms.is_at(length, Plus) && !terms.is_at(length, Yes);
        let amount = if or_more { Amount { bound: Bound::AtLeast, ..amount } } else { amount };
        let length = length + usize::from(or_more);
        // A loose "before" counts back from an event, not from the note.
        let ago = terms.is_at(length, Ago) && !terms.is_at(length, Loose);
        let value = if ago || unit.is(Ago) {
            Value::Time(When::Ago(amount.times(days)))
        } else {
            Value::Duration(amount.times(days))
        };
        Some((value, length + usize::from(ago)))
    } else {
        let (days, taken) = period(&terms[dash..])?;
        Some((Value::Rate(amount.times(1.0 / days)), dash + taken))
    }
}

/// "A day", "weekly", "every 3 days": in days.
fn period(terms: &[Term]) -> Option<(f32, usize)> {
    if let Some(days) = terms.first()?.unit(PerTime) {
        return (!terms[0].is(CountUnit)).then_some((days, 1));
    }
    let (count, taken) =
        figure(&terms[1..]).filter(|_| !terms[0].is(And)).unwrap_or((Amount::exactly(1.0), 0));
    let days = terms.get(1 + taken)?.unit(TimeUnit).filter(|_| terms[0].is(Per))?;
    Some((days * count.figure()?, 2 + taken)).filter(|(days, _)| *days > 0.0)
}

fn is_per_unit(terms: &[Term]) -> bool {
    terms.is_at(0, Per) && terms.is_at(1, TimeUnit)
}

fn period_after(terms: &[Term], cigarettes: f32) -> Option<(f32, usize)> {
    // "Two packs for 20 years" can only mean a day. Swedish has one word for "for" and "per".
    if cigarettes == CIGARETTES_PER_PACK && terms.is_at(0, For) && !is_per_unit(terms) {
        return Some((1.0, 0));
    }
    let between = |term: &Term| {
        term.is(Cigarette | Determiner)
            || (term.is(AnySmoke) && !term.is(Now))
            || term.is_foreign()
            || term.concepts.without(Unfinished | Companion | In | Agent) == Filler.into()
    };
    let reach = terms.iter().take(WORDS_BEFORE_PER).take_while(|term| between(term)).count();
    (0..=reach).find_map(|at| period(&terms[at..]).map(|(days, taken)| (days, at + taken)))
}

/// A unit as the label of its number: "packs/day: 1.5", "how many years have you smoked? 30".
fn slot(terms: &[Term]) -> Option<(Value, usize)> {
    let (_, label) = labelled_unit(Amount::exactly(1.0), terms)
        .filter(|(_, label)| !terms[label - 1].is(Extra))?;
    let is_of_label = |term: &&Term| {
        term.is(Filler | Smoking | History | Tense | You | Patient | Determiner | Affirm | Pause)
            && !term.is(Now | Former | Contrast)
            && (!term.has_value() || term.is(Cigarette))
    };
    let words = terms[label..].iter().take(LABEL_WORDS).take_while(is_of_label).count();
    let words =
        words.max(aside_in_label(&terms[label..]).filter(|_| terms[0].is(PackYears)).unwrap_or(0));
    let after_label = terms[label + words..].head(3).iter();
    let marks =
        after_label.take_while(|it| it.is(Colon | Dash | Question | LineBreak | Cell)).count();
    let from = label + words + marks;
    let (amount, taken) = number(&terms[from..]).filter(|(amount, _)| amount.low < 1000.0)?;
    let rest = &terms[from + taken..];
    let has_own_unit = rest.is_at(0, OtherUnit | TimeUnit | CountUnit | PackYears | YearsOld)
        && slot_follows(rest).is_none()
        || is_per_unit(rest);
    let is_marked = terms[label + words..from].has(Colon | Dash | Question);
    // "PPD 12" is a skin test, and "day 3" a date; "pack-years 12" can be nothing else.
    let counts_days_without = terms[0].is(TimeUnit) && rest.head(3).has(Without | Quit);
    let is_plain_unit = terms[0].is(PackYears)
        || counts_days_without
        || label > 1
        || terms[0].unit(TimeUnit) == Some(DAYS_PER_YEAR)
        || (terms[0].is(PerTime) && (amount.high < 4.0 || terms[0].is(Cigarette)));
    let needs_no_mark =
        is_plain_unit && terms[from].number().is_some() && !terms[label..from].has(Pause);
    if has_own_unit || !(is_marked || needs_no_mark) {
        return None;
    }
    Some((labelled_unit(amount, terms)?.0, from + taken))
}

/// The length of a label's end that closes with a bracket: "history (20 or more to qualify):".
fn aside_in_label(terms: &[Term]) -> Option<usize> {
    let line = terms.head(2 * LABEL_WORDS).split(|it| it.is(FullStop | LineBreak)).next()?;
    let colon = line.iter().position(|it| it.is(Colon | Question))?;
    line[..colon].ends_in(Pause).then_some(colon)
}

fn slot_follows(terms: &[Term]) -> Option<()> {
    let (_, label) = labelled_unit(Amount::exactly(1.0), terms)?;
    let mut onward = terms[label..].head(3).iter().take_while(|term| !term.is(For));
    onward.any(|term| term.is(Colon) || term.number().is_some()).then_some(())
}

/// What `amount` means under the unit that `terms` starts with.
pub(super) fn labelled_unit(amount: Amount, terms: &[Term]) -> Option<(Value, usize)> {
    with_unit(amount, terms).filter(|_| terms[0].is(CountUnit | PackYears | TimeUnit))
}
