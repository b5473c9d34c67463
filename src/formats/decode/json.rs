//! Picks a record's values out of a JSON object in one pass, without building a tree.

use std::{borrow::Cow, collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{self, IgnoredAny, MapAccess, Visitor},
};
use serde_json::{error::Category, value::RawValue};

use super::{
    names::{Names, TEXT, Target, same_name},
    record::{Cell, Kind, Record, TEXT_NOT_A_STRING},
    sightings::Sightings,
};
use crate::formats::Rejection;

pub fn record<'a>(
    json: &'a [u8],
    names: &'a Names,
    sightings: &'a Sightings,
) -> Result<Record<'a>, Rejection> {
    if json.trim_ascii_start().first() != Some(&b'{') {
        let parsed = serde_json::from_slice::<IgnoredAny>(json);
        return Err(parsed.map_or_else(|error| invalid(json, &error), |_| Rejection::NotAnObject));
    }
    let mut parser = serde_json::Deserializer::from_slice(json);
    let parsed = parser.deserialize_map(Object { names, sightings, json });
    parsed.and_then(|record| parser.end().map(|()| record)).map_err(|error| {
        // Only the text is parsed as a given type.
        if error.classify() == Category::Data { TEXT_NOT_A_STRING } else { invalid(json, &error) }
    })?
}

/// serde's own message is never passed on: it can quote the input.
fn invalid(json: &[u8], error: &serde_json::Error) -> Rejection {
    match str::from_utf8(json) {
        Ok(_) => Rejection::InvalidJson(error.column()),
        Err(_) => Rejection::NotUtf8,
    }
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct Object<'a> {
    names: &'a Names,
    sightings: &'a Sightings,
    json: &'a [u8],
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Result<Record<'a>, Rejection>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut record = Record::new(self.names);
        let mut outcome = Ok(());
        let mut offer = |target, cell: Result<Cell<'a>, Rejection>| {
            if outcome.is_ok() {
                outcome = cell.and_then(|cell| record.offer(target, cell));
            }
        };
        let mut wanted: Vec<(&[String], Target)> = Vec::new();
        while let Some(Key(key)) = map.next_key()? {
            wanted.clear();
            wanted.extend(self.names.targets(&key).map(|target| (&[][..], target)));
            wanted.extend(self.names.below(&key));
            match wanted[..] {
                [] => drop(map.next_value::<IgnoredAny>()?),
                [([], target)] if target.slot == TEXT => {
                    self.sightings.name(TEXT);
                    if let Some(Unescaped(bytes)) = map.next_value()? {
                        offer(target, text_cell(bytes, self.json));
                    }
                }
                _ => {
                    let value: &RawValue = map.next_value()?;
                    for &(path, target) in &wanted {
                        let Some(found) = descend(value, path) else { continue };
                        self.sightings.name(target.slot);
                        if found.get() != "null" {
                            offer(target, cell(found));
                        }
                    }
                }
            }
        }
        Ok(outcome.map(|()| record))
    }
}

/// A string read as bytes, for which serde_json finds the end with a vectorised search.
struct Unescaped(Vec<u8>);

impl<'a> Deserialize<'a> for Unescaped {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self(Vec::new()))
    }
}

impl Visitor<'_> for Unescaped {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(bytes.to_vec()))
    }
}

fn text_cell(bytes: Vec<u8>, json: &[u8]) -> Result<Cell<'static>, Rejection> {
    let text = String::from_utf8(bytes).or_else(|error| {
        str::from_utf8(json).map_err(|_| Rejection::NotUtf8)?;
        // What is left is an escaped half of a surrogate pair, from an emoji cut by a length
        // limit. One replacement character for each keeps the sender's offsets.
        let mut text = String::new();
        for chunk in error.as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            if chunk.invalid() == [0xED] {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        Ok::<_, Rejection>(text)
    })?;
    Ok(Cell { value: text.into(), kind: Kind::String })
}

fn cell(value: &RawValue) -> Result<Cell<'_>, Rejection> {
    let json = value.get();
    let kind = match json.as_bytes()[0] {
        b'"' if json.contains('\\') => {
            let unescaped = serde_json::from_str(json).map_err(|e| invalid(json.as_bytes(), &e));
            return unescaped.and_then(|Unescaped(bytes)| text_cell(bytes, json.as_bytes()));
        }
        b'"' => return Ok(Cell { value: json[1..json.len() - 1].into(), kind: Kind::String }),
        b'-' | b'0'..=b'9' => Kind::Number,
        _ => Kind::Other,
    };
    Ok(Cell { value: json.into(), kind })
}

/// Follows names through objects and numbers through arrays.
fn descend<'a>(value: &'a RawValue, path: &[String]) -> Option<&'a RawValue> {
    path.iter().try_fold(value, |value, step| {
        if value.get().starts_with('[') {
            let items: Vec<&RawValue> = serde_json::from_str(value.get()).ok()?;
            return items.get(step.parse::<usize>().ok()?).copied();
        }
        let members: BTreeMap<String, &RawValue> = serde_json::from_str(value.get()).ok()?;
        let loosely = || members.iter().find(|(name, _)| same_name(name, step)).map(|(_, v)| v);
        members.get(step).or_else(loosely).copied()
    })
}
