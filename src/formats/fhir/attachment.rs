//! The text inside a DocumentReference's attachments.

use std::sync::LazyLock;

use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT};
use encoding_rs::{Encoding, UTF_8};
use regex::{Captures, Regex};
use serde::Deserialize;

use crate::formats::Rejection::{self, UnreadableAttachment};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    content_type: Option<String>,
    data: Option<String>,
    url: Option<String>,
    pub creation: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Markup {
    Plain,
    Html,
}

/// Attachments of different types are renderings of one document, so the plainest is read.
/// Several of that type are its parts, and all must be readable.
pub fn text<'a>(
    attachments: impl Iterator<Item = &'a Attachment> + Clone,
) -> Result<String, Rejection> {
    let inline = attachments.clone().filter(|attachment| attachment.data.is_some());
    let Some(markup) = inline.clone().filter_map(Attachment::markup).min() else {
        return Err(UnreadableAttachment(if inline.count() > 0 {
            "is not text (a PDF or an image, for example)"
        } else if attachments.clone().any(|attachment| attachment.url.is_some()) {
            "is only a URL, which is not fetched"
        } else {
            "is missing"
        }));
    };
    let parts = inline.filter(|attachment| attachment.markup() == Some(markup));
    let text = parts.map(Attachment::decode).collect::<Result<Vec<_>, _>>()?.join("\n\n");
    let text = if markup == Markup::Html { without_tags(&text) } else { text };
    if text.trim().is_empty() { Err(UnreadableAttachment("holds no text")) } else { Ok(text) }
}

impl Attachment {
    fn markup(&self) -> Option<Markup> {
        let media_type = self.content_type.as_deref().unwrap_or("text/plain").split(';').next()?;
        match media_type.trim().to_ascii_lowercase().as_str() {
            "text/plain" | "text/markdown" => Some(Markup::Plain),
            "text/html" | "application/xhtml+xml" => Some(Markup::Html),
            _ => None,
        }
    }

    fn encoding(&self) -> Option<&'static Encoding> {
        let content_type = self.content_type.as_deref().unwrap_or_default().to_ascii_lowercase();
        let charset = content_type.split(';').find_map(|part| part.trim().strip_prefix("charset="));
        charset.map_or(Some(UTF_8), |name| Encoding::for_label(name.trim_matches('"').as_bytes()))
    }

    fn decode(&self) -> Result<String, Rejection> {
        let data = self.data.as_deref().unwrap_or_default();
        let bytes = STANDARD_PAD_INDIFFERENT
            .decode(data)
            .or_else(|_| STANDARD_PAD_INDIFFERENT.decode(data.replace(char::is_whitespace, "")))
            .map_err(|_| UnreadableAttachment("is not valid base64"))?;
        if bytes.starts_with(b"%PDF-") || bytes.starts_with(br"{\rtf") {
            return Err(UnreadableAttachment("is PDF or RTF, whatever its contentType says"));
        }
        match self.encoding().map(|encoding| encoding.decode(&bytes)) {
            Some((text, _, false)) if !text.trim_end_matches('\0').contains('\0') => {
                Ok(text.into_owned())
            }
            _ => Err(UnreadableAttachment("is not in the charset of its contentType, or UTF-8")),
        }
    }
}

static TAG_OR_SPACE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xis)
        <!--.*?(?:-->|$) | <style[\s>].*?(?:</style>|$) | <script[\s>].*?(?:</script>|$)
        | </?(?:(?<line>p|div|br|li|tr|h[1-6]|table|ul|ol|dt|pre|section|title|hr)|(?<cell>t[dh]|dd))(?:[\s/][^<>]*)?>
        | <[/!?]?[a-z][^<>]*>
        | (?<space>\s+)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Keeps the line structure that a browser would show, since headings and sentences depend on it.
fn without_tags(html: &str) -> String {
    let mut preformatted = false;
    let text = TAG_OR_SPACE.replace_all(html, |found: &Captures| {
        if let Some(tag) = found.name("line") {
            if tag.as_str().eq_ignore_ascii_case("pre") {
                preformatted = !found[0].starts_with("</");
            }
            "\n"
        } else if found.name("space").is_some() && preformatted && found[0].contains('\n') {
            "\n"
        } else if found.name("space").or(found.name("cell")).is_some() {
            " "
        } else {
            ""
        }
    });
    html_escape::decode_html_entities(text.trim()).into_owned()
}
