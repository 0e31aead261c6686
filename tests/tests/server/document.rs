//! Holds answers to the OpenAPI document. Unlike JSON Schema, it also refuses keys that are not described.

use std::sync::LazyLock;

use serde_json::Value;

pub static DOCUMENT: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../../host/server/openapi.json")).unwrap());

/// Each with its method in capitals, and its path.
pub fn operations() -> impl Iterator<Item = (String, &'static str, &'static Value)> {
    DOCUMENT["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().iter().map(|(method, operation)| (method.to_uppercase(), path.as_str(), operation))
    })
}

#[track_caller]
pub fn check(method: &str, url: &str, status: u16, body: &Value) {
    let parts: Vec<_> = url.split('?').next().unwrap().split('/').collect();
    let fits = |path: &str| {
        let pattern: Vec<_> = path.split('/').collect();
        pattern.len() == parts.len()
            && pattern.iter().zip(&parts).all(|(one, other)| one == other || one.starts_with('{'))
    };
    let response = match operations().find(|(known, path, _)| known == method && fits(path)) {
        _ if status >= 400 => &DOCUMENT["components"]["responses"]["Refusal"],
        Some((_, _, operation)) => &operation["responses"][status.to_string()],
        None => &Value::Null,
    };
    assert!(response.is_object(), "the document has no {status} for {method} {url}");
    if let Err(fault) = conforms(body, &response["content"]["application/json"]["schema"]) {
        panic!("{method} {url}: {fault}\n{body:#}");
    }
}

fn conforms(value: &Value, schema: &Value) -> Result<(), String> {
    let list = |key| schema[key].as_array().into_iter().flatten();
    if let Some(pointer) = schema["$ref"].as_str() {
        return conforms(value, DOCUMENT.pointer(&pointer[1..]).unwrap());
    }
    if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().rev().map(|choice| conforms(value, choice)).reduce(Result::or).unwrap();
    }
    let is_of_type = |name: &Value| match name.as_str() {
        Some("null") => value.is_null(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => value.is_i64(),
        Some("number") => value.is_number(),
        Some("string") => value.is_string(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        _ => name.is_null() && value.is_null(),
    };
    let is_listed = schema["enum"].is_null() || list("enum").any(|choice| choice == value);
    if !(is_listed && list("type").chain([&schema["type"]]).any(is_of_type)) {
        return Err(format!("{value} is not a {schema}"));
    }
    value.as_array().into_iter().flatten().try_for_each(|item| conforms(item, &schema["items"]))?;
    let Some(object) = value.as_object() else { return Ok(()) };
    if let Some(missing) = list("required").find(|key| !object.contains_key(key.as_str().unwrap())) {
        return Err(format!("{missing} is missing"));
    }
    object.iter().try_for_each(|(key, value)| {
        match schema["properties"].get(key).or(schema.get("additionalProperties")) {
            Some(Value::Bool(true)) => Ok(()),
            Some(schema) => conforms(value, schema).map_err(|fault| format!("{key}: {fault}")),
            None => Err(format!("{key} is not described")),
        }
    })
}
