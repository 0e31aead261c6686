//! `flowgate-cluster`, on a real Temporal server.
#![cfg(unix)]

mod agents;
mod cursors;
mod faults;
mod jobs;
mod partitions;
mod pool;
mod privacy;
mod schedules;
mod serve;
mod tasks;
mod temporal;
mod tls;
