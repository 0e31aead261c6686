//! Each module checks one parser against a plain reference, on any bytes, and panics if they differ.
//! `make fuzz` drives them with libFuzzer; the tests drive them with seeded text.

pub mod csv;
pub mod json;
pub mod values;

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn csv(settings: [u8; 5], text in "((-?[0-9]{1,10}(\\.[0-9]{2})?|20[0-9]{2}-0[0-9]-[0-3][0-9]|[\"aé ]{0,3})[,\n\n\r]){0,150}") {
            super::csv::check(&[&settings, text.as_bytes()].concat());
        }

        #[test]
        fn json(text in r#"(\{"a":|[\[\]{},: "]|-?[01]\.?e?5?|null|"(\\u[d0]8[0-9]{2}|\\n|é)*"){0,5}"#) {
            super::json::check(text.as_bytes());
        }

        #[test]
        fn values(setting: u8, text in "(-?[0-9]{1,22}(\\.[0-9]{1,9})?|[0-9]{4}-[01][0-9]-[0-3][0-9])(\\|[#0,.yMd-]{1,6})?") {
            super::values::check(&[&[setting], text.as_bytes()].concat());
        }
    }
}
