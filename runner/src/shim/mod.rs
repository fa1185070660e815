//! This same program, in the roles in which cargo, rustdoc and the tool itself call it. Its name
//! tells which.

mod attempts;
pub(crate) mod capture;
pub(crate) mod compilation;
pub(crate) mod orders;
pub(crate) mod role;
pub(crate) mod rustc;
mod rustdoc;
mod words;

use std::{ffi::OsString, io, process::ExitCode};

use self::{orders::Orders, role::Role, words::become_};

/// Does a shim's work if this process was started as one. Call it first in `main`.
pub fn act_as_shim() -> Option<ExitCode> {
    let mut arguments = std::env::args_os();
    let name = arguments.next()?;
    let arguments: Vec<OsString> = arguments.collect();
    let done = match sandbox::act_as_helper(&name, &arguments) {
        Some(done) => done.map(|()| ExitCode::SUCCESS),
        None => act_as(Role::of(&name)?, &Orders::received(), arguments),
    };
    Some(done.unwrap_or_else(|error| {
        eprintln!("error: {}: {error}", name.display());
        ExitCode::from(70)
    }))
}

fn act_as(role: Role, orders: &Orders, arguments: Vec<OsString>) -> io::Result<ExitCode> {
    match role {
        Role::Rustc => rustc::wrap(orders, arguments),
        // A cache in front of our wrapper would key the result on a text that is then rewritten.
        Role::Wrapper if arguments.first().and_then(Role::of).is_some() => {
            rustc::wrap(orders, arguments[1..].into())
        }
        Role::Wrapper => become_(orders.wrapper.iter().map(Into::into).chain(arguments)),
        Role::Rustdoc => rustdoc::wrap(orders, arguments),
        Role::Examples => rustdoc::compile_examples(orders, arguments),
        Role::Runner => capture::instead_of_running(orders, arguments),
        Role::Attempts => attempts::run(&arguments),
    }
}
