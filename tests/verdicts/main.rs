//! Right verdicts in projects of every kind, and nothing lost when things go wrong.
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "Linux's tests use the rest"))]

#[path = "../support/mod.rs"]
mod support;

#[cfg(unix)]
mod builds;
#[cfg(target_os = "linux")]
mod cache;
mod case;
mod choices;
#[cfg(target_os = "linux")]
mod compile_time;
mod departures;
#[cfg(target_os = "linux")]
mod faults;
#[cfg(unix)]
mod harnesses;
#[cfg(target_os = "linux")]
mod inputs;
#[cfg(unix)]
mod interference;
#[cfg(target_os = "linux")]
mod levels;
mod machine;
mod macros;
mod marks;
mod nextest;
#[cfg(target_os = "linux")]
mod own_builds;
#[cfg(target_os = "linux")]
mod parts;
#[cfg(target_os = "linux")]
mod portable;
#[cfg(target_os = "linux")]
mod sandbox;
#[cfg(unix)]
mod self_check;
mod service;
#[cfg(target_os = "linux")]
mod services;
mod setups;
mod sources;
#[cfg(target_os = "linux")]
mod surroundings;
#[cfg(target_os = "linux")]
mod variants;
mod workspaces;
