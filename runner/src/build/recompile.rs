//! Compiles single crates of the build with every mutant once more, from other texts, with the
//! options that cargo gave them. Their dependencies are there, and cargo's own files stay as they are.

use std::{fs, process::Command};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use sandbox::{Pool, Purpose, Request, Time, set_temporary};

use super::switched::Switched;
use crate::{
    additions::{self, Addition},
    cargo::{command::Cargo, dep_info::DepInfo},
    error::{At, Error, check_disk},
    options::without,
    shim::compilation::{COMPILER_STACK, Compilation},
};

/// While it lives, the tree has the other texts.
pub(crate) struct Recompiler<'r, 'j> {
    cargo: &'r Cargo<'j>,
    switched: &'r Switched<'j>,
    /// Each file with the text to put back.
    replaced: Vec<(usize, String)>,
}

/// The path of what was made, as runs see it, or else the errors.
pub(crate) type Recompiled = Result<Utf8PathBuf, Vec<Diagnostic>>;

/// How far the compiler optimises LLVM's code.
#[derive(Clone, Copy, PartialEq)]
pub enum Optimisation {
    None,
    Full,
}

impl<'r, 'j> Recompiler<'r, 'j> {
    pub fn new(
        cargo: &'r Cargo<'j>,
        switched: &'r Switched<'j>,
        texts: impl IntoIterator<Item = (usize, String)>,
    ) -> Result<Self, Error> {
        let mut recompiler = Recompiler { cargo, switched, replaced: Vec::new() };
        for (file, text) in texts {
            let source = &cargo.job.version.catalog.files[file];
            recompiler.replaced.push((file, switched.text_of(source)));
            switched.tree.write(&source.path, text.into_bytes(), Time::AsItWas, None)?;
        }
        Ok(recompiler)
    }

    /// With no guard in any file, since a file that two crates share counts as the first one's only.
    pub fn of_plain_text(
        cargo: &'r Cargo<'j>,
        switched: &'r Switched<'j>,
        additions: &[Addition],
    ) -> Result<Self, Error> {
        let files = cargo.job.version.catalog.files.iter().enumerate();
        Recompiler::new(
            cargo,
            switched,
            files.map(|(at, file)| (at, additions::to_text(&file.text, at, additions))),
        )
    }

    /// One compiler at a time for each processor.
    pub fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        Pool::new(self.cargo.job.capacity()?, |_| Ok(())).map(items, |(), _, item| work(item))
    }

    /// It lies beside cargo's, since a test may look for other programs from there.
    pub fn test_program(
        &self,
        root: &Utf8Path,
        suffix: &str,
        options: &[String],
    ) -> Result<Recompiled, Error> {
        let (info, mut compilation) = self.compilation(root, true)?;
        let name = format!("{}{suffix}", info.name.trim_end_matches(".d"));
        let folder = compilation.value_of("--out-dir").map(Utf8PathBuf::from).unwrap_or_default();
        let (path, kept) = (folder.join(&name), folder.join(format!("{name}-incremental")));
        compilation.drop_settings(&["extra-filename", "incremental"]);
        compilation.words = without(&compilation.words, &["--emit", "--out-dir"]);
        compilation.words.extend([format!("-Cincremental={kept}"), "-o".into(), path.to_string()]);
        compilation.words.extend_from_slice(options);
        Ok(self.run(compilation)?.map(|()| path))
    }

    /// Gives the errors that compiling it would. That takes a fraction of the time.
    pub fn check_test_program(
        &self,
        root: &Utf8Path,
        options: &[String],
    ) -> Result<Vec<Diagnostic>, Error> {
        let (_, mut compilation) = self.compilation(root, true)?;
        let folder = self.cargo.sandbox.temporary().new_folder()?;
        compilation.drop_settings(&["incremental"]);
        compilation.words = without(&compilation.words, &["--emit", "--out-dir"]);
        compilation.words.extend(["--emit=metadata".into(), format!("--out-dir={folder}")]);
        compilation.words.extend_from_slice(options);
        Ok(self.run(compilation)?.err().unwrap_or_default())
    }

    /// LLVM's code for the functions that the crate exports by name, and for all that they use.
    pub fn llvm_code(
        &self,
        root: &Utf8Path,
        optimisation: Optimisation,
    ) -> Result<Result<String, Vec<Diagnostic>>, Error> {
        let (info, mut compilation) = self.compilation(root, false)?;
        let (folder, profile) =
            (self.cargo.sandbox.temporary().new_folder()?, &info.artifact.profile);
        let path = folder.join("code.ll");
        compilation.drop_settings(&[
            "extra-filename",
            "incremental",
            "opt-level",
            "debuginfo",
            "codegen-units",
            "lto",
            "linker-plugin-lto",
            "instrument-coverage",
            "prefer-dynamic",
        ]);
        compilation.words = without(&compilation.words, &["--emit", "--out-dir", "--crate-type"]);
        compilation.words.retain(|word| word != "--test");
        // A library is compiled against its dependencies' metadata, which has no code.
        for word in compilation.words.iter_mut().filter(|it| it.ends_with(".rmeta")) {
            word.replace_range(word.len() - "rmeta".len().., "rlib");
        }
        // Optimising would turn these off, where cargo has left them unsaid.
        for (check, is_on) in [
            ("debug-assertions", profile.debug_assertions),
            ("overflow-checks", profile.overflow_checks),
        ] {
            if !compilation.words.iter().any(|it| it.contains(&format!("{check}="))) {
                compilation.words.push(format!("-C{check}={is_on}"));
            }
        }
        let level = match optimisation {
            Optimisation::None => ["-Copt-level=0", "-Cno-prepopulate-passes"],
            Optimisation::Full => ["-Copt-level=3", "-Cno-vectorize-loops"],
        };
        let words =
            ["--crate-type=cdylib", "--emit=llvm-ir", "-Ccodegen-units=1", "-o", path.as_str()];
        compilation.words.extend(words.into_iter().chain(level).map(Into::into));
        let code = match self.run(compilation)? {
            Ok(()) => Ok(String::from_utf8_lossy(&fs::read(&path).at(&path)?).into_owned()),
            Err(errors) => Err(errors),
        };
        sandbox::files::remove(folder.as_ref()).at(&folder)?;
        Ok(code)
    }

    /// Cargo may have built a crate only with its tests.
    fn compilation(
        &self,
        root: &Utf8Path,
        is_test: bool,
    ) -> Result<(&'r DepInfo, Compilation), Error> {
        let Switched { tree, compiled, .. } = self.switched;
        let is_of_it = |info: &&DepInfo| {
            let path = &info.artifact.target.src_path;
            tree.real_of(path)
                .is_some_and(|it| mutator::real_path(root).is_ok_and(|root| root == it))
        };
        let info =
            compiled.iter().filter(is_of_it).min_by_key(|it| it.artifact.profile.test != is_test);
        let found = info.and_then(|info| Some((info, self.switched.compilation_of(info)?)));
        found.ok_or_else(|| {
            Error::SelfCheck(format!(
                "it was not noted how {root} is compiled. Try `cargo mutate clean`"
            ))
        })
    }

    fn run(
        &self,
        Compilation { words, variables, directory }: Compilation,
    ) -> Result<Result<(), Vec<Diagnostic>>, Error> {
        let (sandbox, tree) = (self.cargo.sandbox, &self.switched.tree);
        let folder = sandbox.temporary().new_folder()?;
        let arguments = folder.join("arguments");
        fs::write(&arguments, without(&words, &["--json"]).join("\n")).at(&arguments)?;
        let mut rustc = Command::new(&self.cargo.job.version.toolchain.rustc);
        rustc.current_dir(directory).arg(format!("@{arguments}")).envs(variables);
        set_temporary(&mut rustc, &folder).env("RUST_MIN_STACK", COMPILER_STACK);
        let said = folder.join("said");
        let request = Request { stderr: Some(&said), ..Request::new(&rustc, tree, Purpose::Build) };
        let finished = sandbox.run_trusted(request)?;
        let said = String::from_utf8_lossy(&fs::read(&said).at(&said)?).into_owned();
        sandbox::files::remove(folder.as_ref()).at(&folder)?;
        if finished.succeeded() {
            return Ok(Ok(()));
        }
        check_disk(&finished)?;
        let diagnostics =
            said.lines().filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok());
        match Vec::from_iter(diagnostics.filter(|it| it.level == DiagnosticLevel::Error)) {
            none if none.is_empty() => {
                Err(Error::of_tool("the compiler failed", &said, &tree.own_output))
            }
            errors => Ok(Err(errors)),
        }
    }
}

impl Drop for Recompiler<'_, '_> {
    fn drop(&mut self) {
        for (file, text) in self.replaced.drain(..) {
            // A tree that cannot be written is found not to be whole.
            let path = &self.cargo.job.version.catalog.files[file].path;
            let _ = self.switched.tree.write(path, text.into_bytes(), Time::AsItWas, None);
        }
    }
}
