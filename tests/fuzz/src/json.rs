//! The JSON scanner against serde_json.

#[allow(dead_code, reason = "the plug-in uses the rest")]
#[path = "../../../plugins/json/src/syntax.rs"]
mod syntax;

use serde::de::IgnoredAny;
use serde_json::{Value, from_slice, from_str};

use self::syntax::{Kind, MAX_DEPTH};

/// The bytes are one record.
pub fn check(bytes: &[u8]) {
    let mut members = Vec::new();
    let is_object = syntax::members(bytes, &mut members).is_ok();
    let Ok(text) = str::from_utf8(bytes) else { return assert!(!is_object) };
    let mut written = Vec::new();
    syntax::write_string(bytes, &mut written);
    assert_eq!(from_slice::<String>(&written).unwrap(), text);

    let (token, is_json) = (syntax::value(text), from_str::<IgnoredAny>(text).is_ok());
    if text.matches(['[', '{']).count() <= MAX_DEPTH {
        assert_eq!(token.is_ok(), is_json);
        assert_eq!(is_object, is_json && text.trim_start().starts_with('{'));
    }
    let parts = members.iter().filter(|_| is_object).flat_map(|&(key, value)| [key, value]);
    for token in token.into_iter().chain(parts) {
        let mut scratch = String::new();
        let found = token.text(&mut scratch).ok();
        match token.kind {
            Kind::Text | Kind::EscapedText => assert_eq!(found, from_str::<String>(token.source).ok().as_deref()),
            _ => assert_eq!(from_str::<Value>(found.unwrap()).ok(), from_str(token.source).ok()),
        }
    }
    if let Some(Value::Object(expected)) = from_str(text).ok().filter(|_| is_object) {
        let found = members.iter().map(|(key, value)| (from_str(key.source).unwrap(), from_str(value.source).unwrap()));
        assert_eq!(serde_json::Map::from_iter(found), expected);
    }
}
