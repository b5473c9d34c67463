//! Coded answers that come with their key: "Smoking (1=never, 2=former, 3=current): 2".

use std::ops::Range;

use super::{Concept::*, Term, Terms, forms::ANSWERS};

const LONGEST_OPTION: usize = 4;
const MOST_OPTIONS: usize = 9;

/// Leaves the words of the chosen option in place of the key and the code. A key with no code says nothing.
pub(super) fn decode(terms: &mut Vec<Term>) {
    let mut decoded: Vec<Term> = Vec::new();
    let (mut copied, mut at) = (0, 0);
    while at < terms.len() {
        let options = options_from(terms, at);
        let [_, .., last] = &options[..] else {
            at += 1;
            continue;
        };
        let is_mark = |term: &&Term| term.is(Pause | Colon | Dash | Question | LineBreak | Cell);
        let before = at - terms[copied..at].iter().rev().take_while(is_mark).count();
        let after = last.end + terms[last.end..].iter().take_while(is_mark).count();
        let chosen = |code: usize| {
            let code = terms.get(code)?.number()?;
            options.iter().find(|option| terms[option.start - 2].number() == Some(code))
        };
        let code_before = before.checked_sub(1).filter(|&code| code >= copied);
        let (answer, replaced) = match (code_before.and_then(chosen), chosen(after)) {
            (Some(option), _) => (&terms[option.clone()], before - 1..last.end),
            (None, Some(option)) => (&terms[option.clone()], before..after + 1),
            (None, None) => (&terms[..0], before..last.end),
        };
        decoded.extend(&terms[copied..replaced.start]);
        if !decoded.ends_in(Colon | Question) {
            let start = terms[replaced.start].start;
            decoded.push(Term::mark(Colon, start..start));
        }
        decoded.extend(answer);
        (copied, at) = (replaced.end, replaced.end);
    }
    if copied > 0 {
        decoded.extend(&terms[copied..]);
        *terms = decoded;
    }
}

/// The words of each option of the key that starts at `at`. Its codes count up by one, and each is an answer.
fn options_from(terms: &[Term], mut at: usize) -> Vec<Range<usize>> {
    let code = |at: usize| terms.get(at)?.number()?.whole().filter(|_| terms.is_at(at + 1, Colon));
    let mut options = Vec::new();
    let mut expected = code(at).filter(|first| *first <= 1);
    while expected.is_some() && code(at) == expected && options.len() < MOST_OPTIONS {
        let ends = |it: &Term| it.is(Pause | Contrast | LineBreak | FullStop | Colon | Cell);
        let words = terms[at + 2..].head(LONGEST_OPTION).iter();
        let length = words.take_while(|it| !ends(it) && it.number().is_none()).count();
        let option = at + 2..at + 2 + length;
        if !terms[option.clone()].has(ANSWERS | Negation | Assertive | Affirm) {
            break;
        }
        at = option.end + usize::from(code(option.end).is_none());
        expected = expected.map(|code| code + 1);
        options.push(option);
    }
    options
}
