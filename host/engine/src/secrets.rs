//! The values that print as `***`. The list is global, as the log is.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use percent_encoding::percent_decode_str;

/// Longest first, so that a secret which holds another is hidden whole.
static SECRETS: RwLock<Vec<String>> = RwLock::new(Vec::new());

thread_local! {
    /// Stands in for the global list during [`apart`].
    static APART: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Calls `work` with a list of its own, which is then forgotten. It is for a process that lives long and checks the
/// tasks of many people.
pub fn apart<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Vec<String>>);
    impl Drop for Restore {
        fn drop(&mut self) {
            APART.set(self.0.take());
        }
    }

    let _outer = Restore(APART.replace(Some(Vec::new())));
    work()
}

/// Hides `value` in every later message, also in the escaped forms that messages use, and line by line.
pub fn add(value: &str) {
    APART.with_borrow_mut(|apart| match apart {
        Some(secrets) => add_to(secrets, value),
        None => add_to(&mut SECRETS.write().unwrap_or_else(PoisonError::into_inner), value),
    });
}

fn add_to(secrets: &mut Vec<String>, value: &str) {
    let debug = format!("{value:?}");
    let escaped = quick_xml::escape::escape(value);
    for form in [value, &debug[1..debug.len() - 1], &escaped].into_iter().chain(value.lines()).map(str::trim) {
        if !form.is_empty() && !secrets.iter().any(|known| known == form) {
            secrets.push(form.into());
        }
    }
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
}

/// Hides the password of a URL or an ODBC connection string.
pub fn add_from_url(url: &str) {
    for password in each_password(url).map(|span| &url[span]) {
        add(password);
        add(&password.replace("}}", "}"));
        add(&percent_decode_str(password).decode_utf8_lossy());
    }
}

/// Where a URL or an ODBC connection string spells out passwords: in order, and not overlapping.
pub fn password_spans(url: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<_> = each_password(url).filter(|span| !span.is_empty()).collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    spans
}

fn each_password(url: &str) -> impl Iterator<Item = Range<usize>> {
    let authority = url.find("://").map(|at| at + "://".len());
    let in_authority = authority.and_then(|start| {
        let end = start + url[start..].rfind('@')?;
        Some(start + url[start..end].find(':')? + 1..end)
    });
    // A connection string may hold a URL as one of its values.
    let separator = if authority.is_some_and(|start| !url[..start].contains('=')) { '&' } else { ';' };
    let lower = url.to_ascii_lowercase();
    let values =
        ["password=", "pwd="].into_iter().flat_map(|key| lower.match_indices(key).map(|(at, key)| at + key.len()));
    let in_pairs: Vec<_> = values
        .map(|start| match url[start..].strip_prefix('{') {
            // Within braces, `}}` stands for a brace.
            Some(braced) => start + 1..start + 1 + braced.replace("}}", "  ").find('}').unwrap_or(braced.len()),
            None => start..url[start..].find(separator).map_or(url.len(), |length| start + length),
        })
        .collect();
    in_authority.into_iter().chain(in_pairs)
}

/// `text` with every known secret replaced by `***`.
pub fn redact(text: &str) -> String {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    let hide = |secrets: &[String]| secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"));
    // A thread may log while it ends, when its own list is gone.
    APART.try_with(|apart| apart.borrow().as_deref().map(hide)).ok().flatten().unwrap_or_else(|| hide(&secrets))
}

#[test]
fn passwords_in_urls_are_hidden_in_every_form() {
    add_from_url("postgres://ann:qz%40x@y@db/main");
    add_from_url("odbc:DSN=x;Pwd={wq;zz};UID=ann");
    add_from_url("mysql://db/main?password=kkjj&ssl=1");
    assert_eq!(redact("qz%40x@y qz@x@y wq;zz kkjj ann"), "*** *** *** *** ann");
}
