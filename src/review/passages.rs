//! The parts of a note that bear on its label, cut into pieces that the page only has to style.

use std::ops::Range;

use serde::Serialize;

use crate::{
    classify::{ExplainedSentence, Explanation},
    domain::{Label, NoteText},
};

const SURROUNDING_BYTES: usize = 220;
const MOST_PASSAGES: usize = 6;
const MOST_QUOTES: usize = 4;
/// A note with no full stops is one sentence.
const LONGEST_QUOTE_BYTES: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Around,
    /// In a sentence with a keyword, which does not give the note its label.
    Mention,
    Deciding,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Piece {
    pub text: NoteText,
    pub role: Role,
    pub is_cue: bool,
}

pub type Passage = Vec<Piece>;

/// A note's text with its explanation.
pub struct Marked<'a> {
    pub text: &'a str,
    pub explanation: &'a Explanation,
}

impl Marked<'_> {
    fn role(&self, sentence: &ExplainedSentence) -> Role {
        let label = self.explanation.document.label;
        if sentence.label == label && label != Label::Unknown {
            Role::Deciding
        } else {
            Role::Mention
        }
    }

    /// The `most` that matter most, in the order of the text.
    fn chosen(&self, most: usize) -> Vec<&ExplainedSentence> {
        let mut sentences = Vec::from_iter(&self.explanation.sentences);
        sentences.sort_by_key(|it| (self.role(it) != Role::Deciding, it.label == Label::Unknown));
        sentences.truncate(most);
        sentences.sort_by_key(|it| it.span.start);
        sentences
    }

    /// How many sentences with a keyword `passages` may leave out.
    pub fn sentences_left_out(&self) -> usize {
        self.explanation.sentences.len().saturating_sub(MOST_PASSAGES)
    }

    /// The sentences with a keyword in their surroundings or, where there is none, the whole note.
    pub fn passages(&self) -> Vec<Passage> {
        let mut spans: Vec<Range<usize>> = Vec::new();
        for sentence in self.chosen(MOST_PASSAGES) {
            let span = self.widened(sentence.span.clone(), SURROUNDING_BYTES);
            match spans.last_mut().filter(|last| span.start <= last.end) {
                Some(last) => last.end = span.end,
                None => spans.push(span),
            }
        }
        spans.extend(spans.is_empty().then_some(0..self.text.len()));
        spans.into_iter().map(|span| self.with_ellipses(span)).collect()
    }

    pub fn whole(&self) -> Passage {
        self.cut(0..self.text.len())
    }

    /// The sentences alone or, where there is none, the note's opening.
    pub fn quotes(&self) -> Vec<Passage> {
        let mut sentences = self.chosen(MOST_QUOTES);
        if sentences.iter().any(|it| it.label != Label::Unknown) {
            sentences.retain(|it| it.label != Label::Unknown);
        }
        let quote = |sentence: &ExplainedSentence| {
            let first_cue = sentence.cues.first().map_or(sentence.span.start, |cue| cue.start);
            let near = self.widened(first_cue..first_cue, LONGEST_QUOTE_BYTES / 2);
            match sentence.span.len() > LONGEST_QUOTE_BYTES {
                true => self.with_ellipses(near),
                false => self.cut(sentence.span.clone()),
            }
        };
        let mut quotes = Vec::from_iter(sentences.into_iter().map(quote));
        let opening = || self.with_ellipses(self.widened(0..0, SURROUNDING_BYTES));
        quotes.extend(quotes.is_empty().then(opening));
        quotes
    }

    /// By about `bytes` on each side, and not into the middle of a word.
    fn widened(&self, span: Range<usize>, bytes: usize) -> Range<usize> {
        let start = self.text.floor_char_boundary(span.start.saturating_sub(bytes));
        let end = self.text.ceil_char_boundary(span.end + bytes);
        let is_gap = |c: char| c.is_ascii_whitespace();
        let first_gap = self.text[start..span.start].find(is_gap).filter(|_| start > 0);
        let last_gap = self.text[span.end..end].rfind(is_gap).filter(|_| end < self.text.len());
        first_gap.map_or(start, |at| start + at + 1)..last_gap.map_or(end, |at| span.end + at)
    }

    fn with_ellipses(&self, span: Range<usize>) -> Passage {
        let ellipsis = |text: &str| Piece { text: text.into(), role: Role::Around, is_cue: false };
        let before = (span.start > 0).then(|| ellipsis("… "));
        let after = (span.end < self.text.len()).then(|| ellipsis(" …"));
        before.into_iter().chain(self.cut(span)).chain(after).collect()
    }

    fn cut(&self, span: Range<usize>) -> Passage {
        let (mut pieces, mut done) = (Vec::new(), span.start);
        let mut advance = |to: usize, role, is_cue| {
            let to = to.min(span.end);
            if to > done {
                pieces.push(Piece { text: self.text[done..to].into(), role, is_cue });
                done = to;
            }
        };
        for sentence in &self.explanation.sentences {
            let (role, mut last_cue_end) = (self.role(sentence), None);
            advance(sentence.span.start, Role::Around, false);
            for cue in sentence.cues.iter().filter(|cue| cue.start < sentence.span.end) {
                // "Former smoker" is marked as one phrase.
                let gap = last_cue_end.and_then(|end| self.text.get(end..cue.start));
                advance(cue.start, role, matches!(gap, Some(" " | "-")));
                last_cue_end = Some(cue.end);
                advance(cue.end, role, true);
            }
            advance(sentence.span.end, role, false);
        }
        advance(span.end, Role::Around, false);
        pieces
    }
}
