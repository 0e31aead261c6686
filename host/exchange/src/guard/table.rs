//! The spellings of a table's name.

/// Without quotes, and in lower case, since database nodes find a table in any letter case.
pub(crate) struct TableName {
    pub schema: Option<String>,
    pub name: String,
}

impl TableName {
    pub fn parse(text: &str) -> Self {
        let mut is_quoted = false;
        let parts = text.split(|character| {
            is_quoted ^= character == '"';
            character == '.' && !is_quoted
        });
        let mut parts: Vec<_> = parts.map(|part| part.trim().replace('"', "").to_lowercase()).collect();
        Self { name: parts.pop().unwrap_or_default(), schema: parts.pop() }
    }

    /// A name with no schema may be in any.
    pub fn may_be(&self, other: &Self) -> bool {
        self.name == other.name && self.schema.as_ref().zip(other.schema.as_ref()).is_none_or(|(one, two)| one == two)
    }
}
