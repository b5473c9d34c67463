//! One binary for all the parsers, since each would take minutes to link. `PARSER` chooses.

#![no_main]

use std::{env, fs, sync::LazyLock};

use smokestream::formats::{
    Decoder, Message, ReadOptions, Reader, Registered, SchemaId, read_body,
};

static PARSER: LazyLock<String> = LazyLock::new(|| env::var("PARSER").expect("PARSER is set"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Where a parser has two inputs, a line feed parts them.
    let line_end = bytes.iter().position(|&byte| byte == b'\n').unwrap_or(0);
    let (first, rest) = (&bytes[..line_end], bytes.get(line_end + 1..).unwrap_or_default());
    let decoder = Decoder::default();
    match &**PARSER {
        "rtf" | "html" => drop(read_body(String::from_utf8_lossy(bytes).into_owned())),
        "hl7" | "cda" => drop(decoder.decode(bytes)),
        "json" => drop(decoder.decode_message(Message {
            key: first,
            value: Some(rest),
            ..Message::default()
        })),
        "avro" => {
            let schema = String::from_utf8_lossy(first).into_owned();
            decoder.learn(SchemaId::Number(0), Registered::new(None, &[schema]));
            decoder.decode(&[&[0; 5], rest].concat());
        }
        "file" => {
            let file = tempfile::NamedTempFile::new().expect("there is room for a file");
            fs::write(&file, bytes).expect("there is room for a file");
            Reader::open(&[file.path().into()], ReadOptions::default()).expect("it exists").count();
        }
        other => panic!("{other} is no parser"),
    }
});
