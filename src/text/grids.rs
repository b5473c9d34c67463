//! Tables whose cells are parted by tabs or bars: a cell means what heads its column.

use std::ops::Range;

use super::{
    Concept::*,
    Term, Terms, Value, When,
    forms::ANSWERS,
    quantities::{AGES, labelled_unit},
};

const DELIMITERS: [char; 2] = ['\t', '|'];
/// How far above a cell its heading may stand, and how long a row may be, in bytes.
const REACH: usize = 600;

pub(super) fn read(text: &str, terms: &mut [Term]) {
    for at in 1..terms.len() {
        let cell = terms[at];
        let is_mark = cell.is(Ticked) || text[cell.span()].eq_ignore_ascii_case("x");
        let is_figure = cell.number().is_some() || cell.is_time();
        let Some(span) = (is_mark || is_figure).then(|| heading_of(text, &cell)).flatten() else {
            continue;
        };
        let before = |offset| terms.partition_point(|it| it.start < offset);
        let heading = &terms[before(span.start)..before(span.end)];
        if is_figure {
            terms[at] = figure_under(heading, cell);
        } else if let Some(&answer) = heading.iter().find(|it| it.is(ANSWERS)) {
            terms[at] = Term { start: cell.start, end: cell.end, ..answer };
            let gap = terms[..at].iter_mut().rev().take_while(|it| it.is(LineBreak | Cell));
            gap.for_each(|it| it.concepts = Colon.into());
        }
    }
}

fn figure_under(heading: &[Term], cell: Term) -> Term {
    let is_age = |years: &f32| heading.has(Age) && AGES.contains(years);
    let age = cell.number().and_then(|it| it.figure()).filter(is_age);
    let value = age.map_or(cell.value, |age| Value::Time(When::AtAge(age)));
    let is_moment =
        matches!(value, Value::Time(_)) || cell.number().is_some_and(|it| it.low > AGES.end);
    let has_unit =
        cell.number().is_some_and(|it| !heading.is_empty() && labelled_unit(it, heading).is_some());
    let concepts = match heading.has(Quit) {
        _ if !is_moment || has_unit => return cell,
        true => Quit | Detail,
        false if heading.has(Start) => Start | Detail,
        false => return cell,
    };
    Term { concepts: if age.is_some() { concepts | Age } else { concepts }, value, ..cell }
}

/// Where the heading of `term`'s column is, if `term` fills a cell. A row of slots heads nothing.
fn heading_of(text: &str, term: &Term) -> Option<Range<usize>> {
    let delimiter = text[..term.start].trim_end_matches(' ').chars().next_back()?;
    let next = text[term.end..].trim_start_matches(' ').chars().next().unwrap_or('\n');
    if !DELIMITERS.contains(&delimiter) || ![delimiter, '\r', '\n'].contains(&next) {
        return None;
    }
    let from = text.ceil_char_boundary(term.start.saturating_sub(REACH));
    let mut rows = text[from..term.start].rsplit('\n');
    let column = rows.next()?.matches(delimiter).count();
    let header = rows.take_while(|row| row.contains(delimiter)).last()?;
    let heading = header.split(delimiter).nth(column)?;
    let start = heading.as_ptr().addr() - text.as_ptr().addr();
    (!header.contains(':')).then_some(start..start + heading.len())
}
