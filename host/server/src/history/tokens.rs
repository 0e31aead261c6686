//! Tokens, of which only digests are kept. They are 256 random bits, so a fast digest is enough.

use rusqlite::{Connection, Row};
use serde::Serialize;

use super::{Moment, Role, Sql, digest};
use crate::error::{Error, Result};

const LONGEST_NAME: usize = 100;
const MOST_TOKENS: usize = 1_000;

#[derive(Serialize)]
pub struct Token {
    pub name: String,
    pub role: Role,
    pub created_at: Moment,
    pub created_by: String,
}

fn token(row: &Row) -> rusqlite::Result<Token> {
    let (name, role) = (row.get("name")?, row.get("role")?);
    Ok(Token { name, role, created_at: row.get("created_at")?, created_by: row.get("created_by")? })
}

pub fn list(database: &Connection) -> Result<Vec<Token>> {
    database.all("SELECT * FROM tokens ORDER BY name", [], token)
}

pub fn find(database: &Connection, secret: &str) -> Result<Option<Token>> {
    Ok(database.all("SELECT * FROM tokens WHERE digest = ?", [digest(secret)], token)?.pop())
}

/// Gives the token's secret.
pub fn create(database: &Connection, name: &str, role: Role, by: &str) -> Result<String> {
    // No URL can hold `.` or `..` as a name, so such a token could not be revoked.
    let is_plain = name.trim() == name && !name.contains(char::is_control) && name.contains(char::is_alphanumeric);
    if !is_plain || name.chars().count() > LONGEST_NAME {
        return Err(Error::bad_request(format!(
            "a token's name needs a letter or digit, at most {LONGEST_NAME} characters, and no blank at either end"
        )));
    }
    let tokens = list(database)?;
    if tokens.iter().any(|token| token.name == name) {
        return Err(Error::conflict(format!("there is already a token `{name}`; revoke it, or choose another name")));
    }
    if tokens.len() >= MOST_TOKENS {
        return Err(Error::conflict(format!("there are {MOST_TOKENS} tokens, which is the limit; revoke some")));
    }
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(Error::internal)?;
    let secret = format!("fg_{}", hex::encode(random));
    database.change("INSERT INTO tokens VALUES (?, ?, ?, ?, ?)", (name, role, digest(&secret), Moment::now(), by))?;
    Ok(secret)
}

pub fn revoke(database: &Connection, name: &str) -> Result<()> {
    match database.change("DELETE FROM tokens WHERE name = ?", [name])? {
        0 => Err(Error::not_found(format!("there is no token `{name}`"))),
        _ => Ok(()),
    }
}
