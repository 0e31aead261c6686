//! `flowgate serve`, through the binary and HTTP. Every answer is also checked against the OpenAPI document.

mod document;
mod exchange;
mod files;
mod lifetime;
mod runs;
mod safety;
mod support;
mod webhooks;
