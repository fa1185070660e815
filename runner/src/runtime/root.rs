// The root of the runtime's crate.
#![no_std]

mod attach;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod cycle;
mod expansion;
mod guards;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod layout;
#[cfg(target_os = "linux")]
mod linux;
mod operands;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod server;
pub mod steering;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
mod threads;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod trap;
mod values;

pub use {expansion::*, guards::*, operands::*, values::*};
