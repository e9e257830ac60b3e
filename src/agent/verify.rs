//! The proof of a job's toolchain. Each of the matrix's own checks runs under a keeper, as a job does.

use super::job::{Attempt, Disturbed};
use super::shell::{Script, Shell};
use crate::classify::Recorder;
use crate::model::*;
use crate::source::products;
use crate::toolchain::Request;
use itertools::Itertools;
use std::path::Path;

impl Attempt<'_> {
    /// The built-in checks, and then the matrix's. Gives what the job will run with, and what is wrong with that.
    pub(super) fn prove_before(
        &self,
        commands: &[ModuleCommand],
        (env, dir): (&Env, &Path),
    ) -> Result<(Used, Option<Finding>), Disturbed> {
        let cell = &self.job.axes;
        let is_plain = |value: &str| names_in(value).iter().all(|name| cell.get(name).is_some());
        let (plain, derived): (Vec<_>, Vec<_>) = self.spec().env(cell).partition(|(_, value)| is_plain(value));
        let own = plain
            .iter()
            .filter(|(name, _)| derived.iter().all(|(other, _)| other != name))
            .map(|(name, _)| &**name)
            .collect_vec();
        let compiles = matches!(self.stage().kind, Some(StageKind::Configure | StageKind::Build));
        let (mut used, drift) = self.context.prover.prove(&Request { commands, env, own: &own, compiles });
        if let Some(tree) = self.tree() {
            used.commit = Some(tree.base.clone());
            used.patches = Some(tree.edits.clone()).filter(|edits| !edits.is_empty());
        }
        let fault =
            if drift.is_some() { drift } else { self.verify(&self.spec().verify, (env, dir), false, &mut used)? };
        Ok((used, fault))
    }

    /// make keeps a target with no prerequisites whatever its age, as does a script that only looks for it.
    pub(super) fn idle_build(&self, dir: &Path) -> Option<Finding> {
        let old = self.tree()?.old_binary.as_ref().filter(|_| !self.context.inputs.is_errand)?;
        let runs_make = |stage: &Stage| stage.run.split(|c: char| !c.is_alphanumeric()).any(|word| word == "make");
        let stages = || self.spec().stages.iter();
        let last = (stages().rposition(|stage| stage.kind == Some(StageKind::Build)))
            .or_else(|| stages().rposition(|stage| stage.kind.is_none() && runs_make(stage)))?;
        // One shard may rightly have nothing to do.
        if last != self.job.id.stage as usize || self.stage().shards > 1 || products::has_new_binary(dir) {
            return None;
        }
        let summary = format!("the build compiled nothing, and the source holds old binaries, such as {old}");
        let hint = "remove the products of earlier builds from the source, and build in the cell's directory";
        Some(Finding { hint: Some(hint.to_owned()), ..Finding::plain(Outcome::ToolchainDrift, summary, &["idle"]) })
    }

    /// Runs checks up to the first that fails, and notes the versions that they print. After a
    /// failed stage a check may well lack what it looks at, so only a wrong answer counts then.
    pub(super) fn verify(
        &self,
        checks: &[Verify],
        (env, dir): (&Env, &Path),
        has_failed: bool,
        used: &mut Used,
    ) -> Result<Option<Finding>, Disturbed> {
        for Verify { run, contains } in checks {
            let (run, stage, limit) = (run.trim(), Stage::default(), self.job.timeout.clamp(60.0, 600.0));
            let mut recorder = Recorder::new(&self.context.rules, &stage);
            // Without pipefail, since `ftn --version | head -1` is a usual way to write one.
            let script = Script { setup: "", run: &format!("set +o pipefail; {run}"), pauses: false, stack: None };
            let exit = Shell::start(self.keepers.spare()?, self.handle, &script, dir, env, limit)?
                .finish(&mut recorder, drop)?;
            let output = String::from_utf8_lossy(&recorder.since(0).0).trim().to_owned();
            let said: String = output.lines().next().unwrap_or_default().chars().take(200).collect();
            let lacks = |wanted: &String| {
                env.expand(wanted, &self.job.axes)
                    .map_or_else(Some, |wanted| (!output.contains(&wanted)).then_some(wanted))
            };
            let (outcome, summary) = match (exit.account.exit, contains.iter().find_map(lacks)) {
                _ if exit.account.disturbed => return Err(Disturbed("was signalled".to_owned())),
                _ if let Some(problem) = &exit.account.failure => {
                    (Outcome::Infra, format!("cannot start the check `{run}`: {problem}"))
                }
                _ if exit.overrun.is_some() => {
                    (Outcome::Infra, format!("the check `{run}` gave no answer in {}", duration_text(limit)))
                }
                (0, Some(wanted)) => {
                    (Outcome::ToolchainDrift, format!("asked for `{wanted}`, but `{run}` says \"{said}\""))
                }
                (1.., _) if !has_failed => (
                    Outcome::ToolchainDrift,
                    format!("the check `{run}` failed with exit status {}", exit.account.exit),
                ),
                (status, _) => {
                    used.tools.extend(
                        (status == 0 && run.contains("version") && !said.is_empty()).then(|| (run.to_owned(), said)),
                    );
                    continue;
                }
            };
            let evidence = output.lines().take(8).map(|line| line.chars().take(600).collect()).collect();
            return Ok(Some(Finding { evidence, ..Finding::plain(outcome, summary, &[run]) }));
        }
        Ok(None)
    }
}
