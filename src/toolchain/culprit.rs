//! Finds the module that undid an earlier one, by replaying the commands a word at a time.

use super::modules::ModuleSystem;
use crate::model::{Env, ModuleCommand, Verb};

/// Who turned a good environment into `last`, which is not: a module, a command, or `setup`.
/// `None` if it was never good.
pub fn culprit(system: &ModuleSystem, commands: &[ModuleCommand], is_good: &dyn Fn(&Env) -> bool) -> Option<String> {
    // Each step keeps the grouping of the commands, on which the module system's behaviour depends.
    let steps = commands.iter().enumerate().flat_map(|(index, command)| {
        let lengths = if command.verb == Verb::Load { 1 } else { command.words.len() }..=command.words.len();
        lengths.map(move |length| {
            let cut = ModuleCommand { verb: command.verb, words: command.words[..length].to_vec() };
            let name = if command.verb == Verb::Load { cut.words[length - 1].clone() } else { format!("`{cut}`") };
            (name, [&commands[..index], &[cut]].concat())
        })
    });
    let mut next = "`setup` or `env`".to_owned();
    for (name, so_far) in steps.collect::<Vec<_>>().into_iter().rev() {
        if system.load(&so_far).is_ok_and(|env| is_good(&env)) {
            return Some(next);
        }
        next = name;
    }
    None
}
