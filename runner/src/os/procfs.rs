//! What Linux tells of running processes. Elsewhere it finds none.

use std::fs;

/// The state at one moment of a process group, and of the children that have left it.
#[derive(Default)]
pub(super) struct Sample {
    pub processor_seconds: f64,
    /// Of all but the compiler's processes.
    pub resident_bytes: u64,
    /// Some thread is running, or waits only for a processor or a disk.
    pub busy: bool,
    /// Every thread waits, with no time limit, for a lock or for a child. This counts their wakings.
    pub stuck: Option<u64>,
}

const COMPILERS: [&str; 7] = ["cargo", "rustc", "rustdoc", "ld", "rust-lld", "ld.lld", "mold"];

pub(super) fn process_ids() -> impl Iterator<Item = i32> {
    numbered("/proc")
}

fn numbered(folder: &str) -> impl Iterator<Item = i32> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// Whether a process was started with exactly this `NAME=value`.
pub(super) fn has_variable(process: i32, entry: &[u8]) -> bool {
    let environment = fs::read(format!("/proc/{process}/environ")).unwrap_or_default();
    environment.split(|byte| *byte == 0).any(|other| other == entry)
}

pub(super) fn sample(group: i32) -> Sample {
    let mut sample = Sample::default();
    let mut wakings = Vec::new();
    let mut waiting: Vec<i32> = process_ids().filter(|id| group_of(*id) == group).collect();
    while let Some(process) = waiting.pop() {
        let Ok(stat) = fs::read_to_string(format!("/proc/{process}/stat")) else { continue };
        let Some((name, rest)) = stat.rsplit_once(") ") else { continue };
        let fields: Vec<u64> = rest.split(' ').map(|field| field.parse().unwrap_or(0)).collect();
        let ticks: u64 = fields.iter().skip(11).take(4).sum();
        sample.processor_seconds += ticks as f64 / rustix::param::clock_ticks_per_second() as f64;
        if !name.split_once('(').is_some_and(|(_, name)| COMPILERS.contains(&name)) {
            sample.resident_bytes +=
                fields.get(21).unwrap_or(&0) * rustix::param::page_size() as u64;
        }
        for thread in numbered(&format!("/proc/{process}/task")) {
            let read = |file| fs::read_to_string(format!("/proc/{process}/task/{thread}/{file}"));
            let children = read("children").unwrap_or_default();
            let children = children.split_whitespace().filter_map(|child| child.parse().ok());
            let is_new = |child: &i32| group_of(*child) != group;
            waiting.extend(children.filter(is_new));
            let status = read("status").unwrap_or_default();
            sample.busy |= status.contains("State:\tR") || status.contains("State:\tD");
            let waits = !sample.busy && read("syscall").is_ok_and(|call| waits_for_ever(&call));
            wakings.push(switches(&status).filter(|_| waits));
        }
    }
    sample.stuck = wakings.iter().copied().sum::<Option<u64>>().filter(|_| !wakings.is_empty());
    sample
}

pub(super) fn group_of(process: i32) -> i32 {
    // SAFETY: it takes no pointer.
    unsafe { libc::getpgid(process) }
}

fn switches(status: &str) -> Option<u64> {
    let line = status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"))?;
    line.trim().parse().ok()
}

#[cfg(target_os = "linux")]
fn waits_for_ever(call: &str) -> bool {
    let fields: Vec<&str> = call.split(' ').collect();
    match fields[0].parse::<libc::c_long>() {
        Ok(libc::SYS_futex) => fields.get(4) == Some(&"0x0"),
        Ok(libc::SYS_wait4 | libc::SYS_waitid) => true,
        _ => false,
    }
}

#[cfg(not(target_os = "linux"))]
fn waits_for_ever(_call: &str) -> bool {
    false
}
