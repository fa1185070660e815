//! Under `cargo test`, one program's tests share a process and a folder. They are also run so here
//! where one needs another, or where they have state that they could share.

use std::collections::BTreeSet;

use model::{TestName, TestPart};
use sandbox::Access;

use super::recorded::Recorded;
use crate::{
    build::{
        suite::{Kind, Test},
        switched::Switched,
    },
    job::Job,
    policy::stability::Stability,
    settings::TestTool,
    stack::Stack,
};

/// Calls that change the whole process, and so every later test in it.
const PROCESS_STATE: [&str; 6] =
    ["set_var", "remove_var", "set_current_dir", "set_hook", "umask", "setrlimit"];

/// `sharing_files` are the programs in which one test finds a file that another leaves.
pub(super) fn of(
    job: &Job,
    switched: &Switched,
    (passing, failing): (&[Recorded], &[Test]),
    sharing_files: &BTreeSet<usize>,
) -> Vec<(Test, Access)> {
    // Under nextest no two tests share a process.
    if job.settings.test_tool != TestTool::Cargo {
        return Vec::new();
    }
    let has_state = |file: &&mutator::SourceFile| {
        file.has_global_state || PROCESS_STATE.iter().any(|call| file.text.contains(call))
    };
    let with_state =
        job.version.catalog.files.iter().filter(has_state).map(|it| it.package.clone());
    let (mut with_state, project, suite) =
        (BTreeSet::from_iter(with_state), job.version.project, &switched.suite);
    // A dependency can have such state too, as `log` has its level.
    if switched.built.artifacts.iter().any(|it| job.member_of(&switched.tree, it).is_none()) {
        with_state.extend(project.with_outside_dependencies());
    }
    let with_state = project.with_dependents(with_state);
    let mut groups = Vec::new();
    for (at, program) in
        suite.programs.iter().enumerate().filter(|(_, it)| it.kind == Kind::Harness)
    {
        let needy: Vec<&Test> = failing.iter().filter(|it| it.program == at).collect();
        let needs_all = !needy.is_empty() || sharing_files.contains(&at);
        if !needs_all && !with_state.contains(&program.package) {
            continue;
        }
        // A test that only starts a program shares none of that program's state.
        let is_member = |recorded: &&Recorded| {
            (recorded.test.program, recorded.stability) == (at, Stability::Stable)
                && (recorded.is_in_process || recorded.access.is_none() || needs_all)
        };
        let members: Vec<&Recorded> = passing.iter().filter(is_member).collect();
        let tests = members.iter().map(|member| &member.test).chain(needy);
        let filters: Vec<String> = tests.flat_map(|test| test.filters.clone()).collect();
        if filters.len() > 1 {
            let name = TestName { file: program.label.clone(), part: TestPart::Together };
            let stack = members.iter().map(|it| it.test.stack).max().unwrap_or(Stack::USUAL);
            let group = Test { filters, stack, ..Test::whole(name, at) };
            let accesses = members.iter().filter_map(|member| member.access.as_ref());
            groups.push((group, accesses.fold(Access::LEAST, Access::joined)));
        }
    }
    groups
}
