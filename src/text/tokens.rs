//! Splits text into words, numerals, symbols and line ends. Markup counts as layout.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// Digits with their inner punctuation: `1.5`, `1/2`, `2019-06-03`.
    Numeral,
    Symbol,
    /// A hyphen used as a sign, as in `habits: -tob`.
    Minus,
    Line,
    /// A blank line, or the end of a block of markup.
    Paragraph,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

const LONGEST_TAG: usize = 200;
const BLOCK_TAGS: [&str; 10] = ["p", "div", "li", "tr", "h1", "h2", "h3", "h4", "ul", "table"];
/// Line ends as HL7, RTF and a doubly escaped export write them.
const ESCAPED_LINE_ENDS: [&str; 6] = ["\\.br\\", "\\X0D\\", "\\X0A\\", "\\par", "\\r", "\\n"];
/// So many dots or more lead from a label to its value, and are one token.
pub const LEADER: &str = "....";

/// The tokens of `text[within]`, with offsets into `text`.
pub fn tokenize(text: &str, within: Range<usize>) -> Vec<Token> {
    let text = &text[..within.end];
    let mut tokens: Vec<Token> = Vec::with_capacity(within.len() / 4 + 1);
    let mut start = within.start;
    while start < text.len() {
        let (kind, length) = next_token(text, start);
        let end = start + length;
        match (kind, tokens.last_mut()) {
            (None, _) => {}
            (Some(Kind::Line | Kind::Paragraph), Some(last))
                if matches!(last.kind, Kind::Line | Kind::Paragraph) =>
            {
                (last.kind, last.end) = (Kind::Paragraph, end);
            }
            (Some(kind), _) => tokens.push(Token { kind, start, end }),
        }
        start = end;
    }
    tokens
}

/// The word that holds the byte at `at`, looking no more than `reach` bytes each way.
pub fn word_at(text: &str, at: usize, reach: usize) -> &str {
    let from = text.ceil_char_boundary(at.saturating_sub(reach));
    let text = &text[..text.floor_char_boundary(at + reach)];
    let mut start = text[from..at].rfind([' ', '\n', '<', '>']).map_or(from, |gap| from + gap + 1);
    loop {
        let end = start + next_token(text, start).1;
        if end > at {
            return &text[start..end];
        }
        start = end;
    }
}

/// The kind and length of what starts at `at`; no kind for what separates tokens.
fn next_token(text: &str, at: usize) -> (Option<Kind>, usize) {
    let (before, rest) = text.split_at(at);
    let bytes = rest.as_bytes();
    match bytes[0] {
        b' ' if bytes.get(1) != Some(&b' ') => (None, 1),
        b' ' | b'\t' => spaces(before, rest),
        b'a'..=b'z' | b'A'..=b'Z' => (Some(Kind::Word), word_length(rest)),
        b'0'..=b'9' => (Some(Kind::Numeral), numeral_length(bytes)),
        b'\r' if bytes.get(1) == Some(&b'\n') => (Some(Kind::Line), 2),
        b'\r' | b'\n' => (Some(Kind::Line), 1),
        b'.' if bytes.get(1).is_some_and(u8::is_ascii_digit)
            && !before.ends_with(|c: char| c.is_alphanumeric() || c == ')' || c == '.') =>
        {
            (Some(Kind::Numeral), 1 + numeral_length(&bytes[1..]))
        }
        b'.' if rest.starts_with(LEADER) => {
            (Some(Kind::Symbol), rest.len() - rest.trim_start_matches('.').len())
        }
        b'-' => hyphen(before, &rest[1..]),
        b'<' => tag(rest).unwrap_or((Some(Kind::Symbol), 1)),
        b'\\' => match ESCAPED_LINE_ENDS.iter().find(|escape| rest.starts_with(**escape)) {
            Some(&"\\r") if rest[2..].starts_with("\\n") => (Some(Kind::Line), 4),
            Some(escape) => (Some(Kind::Line), escape.len()),
            None => (Some(Kind::Symbol), 1),
        },
        _ => match rest.chars().next().unwrap_or_default() {
            c if c.is_alphabetic() => (Some(Kind::Word), word_length(rest)),
            c if c.is_whitespace() || c == '\u{200b}' || c == '\u{feff}' => (None, c.len_utf8()),
            '‐' | '‑' => (None, 3),
            c => (Some(Kind::Symbol), c.len_utf8()),
        },
    }
}

/// Flattening a form leaves a run of spaces where each line ended.
fn spaces(before: &str, rest: &str) -> (Option<Kind>, usize) {
    let after = rest.trim_start_matches([' ', '\t']);
    let was_line_end = before.ends_with(|c: char| c.is_alphanumeric() || c == ')')
        && after.starts_with(char::is_uppercase);
    (was_line_end.then_some(Kind::Line), rest.len() - after.len())
}

fn word_length(text: &str) -> usize {
    let (bytes, mut length) = (text.as_bytes(), 0);
    loop {
        while let Some(byte) = bytes.get(length).filter(|byte| byte.is_ascii_alphabetic()) {
            // Stripped markup runs lines together: "MarriedSmokes".
            if byte.is_ascii_uppercase()
                && length > 2
                && bytes[length - 1].is_ascii_lowercase()
                && bytes.get(length + 1).is_some_and(u8::is_ascii_lowercase)
            {
                return length;
            }
            length += 1;
        }
        let mut rest = text[length..].chars();
        length += match rest.next() {
            // A zero between letters is a scanner's "o", never an amount.
            Some(c @ ('\'' | '’' | '0')) if rest.next().is_some_and(char::is_alphabetic) => {
                c.len_utf8()
            }
            Some(c) if c.is_alphabetic() || (!c.is_ascii() && is_combining_mark(c)) => c.len_utf8(),
            _ => return length,
        };
    }
}

fn numeral_length(bytes: &[u8]) -> usize {
    let digits = |from: usize| bytes[from..].iter().take_while(|b| b.is_ascii_digit()).count();
    let mut length = digits(0);
    while let Some(&separator @ (b'.' | b',' | b'/' | b'-')) = bytes.get(length) {
        let more = digits(length + 1);
        // "quit 1990,20 a day" is two numerals; "1,5" is one.
        if more == 0 || (separator == b',' && (more > 2 || length > 2)) {
            break;
        }
        length += 1 + more;
    }
    // The colon of "11:30" ends no label.
    let is_time_of_day = length <= 2 && bytes.get(length) == Some(&b':') && digits(length + 1) == 2;
    if is_time_of_day { length + 3 } else { length }
}

fn hyphen(before: &str, after: &str) -> (Option<Kind>, usize) {
    let joins = before.ends_with(char::is_alphanumeric);
    let next_line = after.trim_start_matches('\r').strip_prefix('\n');
    if joins && after.starts_with(char::is_alphanumeric) {
        (None, 1)
    } else if let Some(next) =
        next_line.filter(|next| joins && next.starts_with(char::is_lowercase))
    {
        (None, 1 + after.len() - next.len())
    } else if (after.starts_with(char::is_alphabetic)
        && before.trim_end_matches(' ').ends_with([':', ',', ';', '/']))
        || is_among_signs(before, after)
    {
        (Some(Kind::Minus), 1)
    } else {
        (Some(Kind::Symbol), 1)
    }
}

/// In "- tobacco, + alcohol" the neighbour's sign shows that the hyphen is no bullet.
fn is_among_signs(before: &str, after: &str) -> bool {
    const SEPARATORS: [char; 3] = [',', ';', '/'];
    let (before, word) = (before.trim_end_matches(' '), after.trim_start_matches(' '));
    // Bullets run together have a space after each, so only a plus shows those to be signs.
    let signs: &[char] = if word.len() < after.len() { &['+'] } else { &['+', '-'] };
    let leads = || {
        let rest = word.trim_start_matches(char::is_alphabetic).strip_prefix(SEPARATORS);
        (before.is_empty() || before.ends_with([':', '\n', '\r']) || before.ends_with(SEPARATORS))
            && rest.is_some_and(|next| next.trim_start_matches(' ').starts_with(signs))
    };
    let follows = || {
        let item =
            before.strip_suffix(SEPARATORS).map(|it| it.trim_end_matches(char::is_alphabetic));
        item.is_some_and(|sign| sign.trim_end_matches(' ').ends_with(signs))
    };
    word.starts_with(char::is_alphabetic) && (leads() || follows())
}

fn tag(text: &str) -> Option<(Option<Kind>, usize)> {
    let length = text.bytes().take(LONGEST_TAG).position(|b| b == b'>')? + 1;
    let inside = text[1..length - 1].trim_matches(['/', ' ']);
    let (name, attributes) = inside.split_once(' ').unwrap_or((inside, "="));
    let is_name = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let kind = if name.eq_ignore_ascii_case("br") {
        Some(Kind::Line)
    } else {
        BLOCK_TAGS.iter().any(|block| name.eq_ignore_ascii_case(block)).then_some(Kind::Paragraph)
    };
    (is_name && attributes.contains('=')).then_some((kind, length))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> String {
        let shown = tokenize(text, 0..text.len()).into_iter().map(|token| match token.kind {
            Kind::Line => "⏎",
            Kind::Paragraph => "¶",
            Kind::Minus => "−",
            _ => &text[token.start..token.end],
        });
        shown.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn splits_run_together_shorthand() {
        assert_eq!(split("2ppd x1.5y, .5-1/day"), "2 ppd x 1.5 y , .5-1 / day");
        assert_eq!(split("4.Cough.5.Rash"), "4 . Cough . 5 . Rash");
    }

    #[test]
    fn tells_hyphens_from_signs_and_bullets() {
        assert_eq!(
            split("ex-user: -cough\n-rash half-\nway"),
            "ex user : − cough ⏎ - rash half way"
        );
    }

    #[test]
    fn reads_markup_as_layout() {
        assert_eq!(split("<b>a</b><br/>b\\.br\\c</p><p id=1>d\r\n \r\ne"), "a ⏎ b ⏎ c ¶ d ¶ e");
        assert_eq!(split("<half or >one"), "< half or > one");
    }
}
