//! What Linux offers: namespaces, Landlock, seccomp and `/proc`.

mod boundary;
mod caller;
mod calls;
mod filter;
mod listener;
mod machine;
mod mounts;
mod namespaces;
mod processes;

pub(crate) use self::{
    boundary::{enter, restrict},
    filter::seal,
    listener::Listener,
    machine::{available_memory, is_served_outside, mount_points},
    namespaces::{NAMESPACE_HOLDER, Namespaces, hold_namespaces},
    processes::{end_rest_of_group, own_children, own_program, sample},
};
