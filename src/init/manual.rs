//! One manual page for every command, made from the definitions that `--help` uses.

use clap::{Arg, Command};
use clap_mangen::roff::{Inline, Roff, bold, italic, roman};
use itertools::Itertools;

/// Each of `sections` is a heading, and terms with their meanings.
pub fn manual(mut floe: Command, sections: &[(&str, Vec<(String, &str)>)]) -> String {
    floe = floe.disable_help_subcommand(true);
    floe.build();
    let mut page = Roff::new();
    let release = format!("floe {}", floe.get_version().unwrap_or_default());
    // A date would make two builds of one release differ.
    page.control("TH", ["FLOE", "1", "\"\"", &release, "User Commands"]);
    // Hyphenation would break the names of options.
    page.control("nh", []).control("ad", ["l"]);
    let summary = floe.get_about().map(ToString::to_string).unwrap_or_default();
    page.control("SH", ["NAME"]).text([roman(format!("floe - {summary}"))]);
    page.control("SH", ["SYNOPSIS"]);
    usage(&mut page, &floe);
    page.control("SH", ["DESCRIPTION"]);
    description(&mut page, &floe);
    page.control("SH", ["OPTIONS"]);
    floe.get_arguments().filter(|arg| !arg.is_hide_set()).for_each(|arg| argument(&mut page, arg));
    page.control("SH", ["COMMANDS"]);
    subcommands(&mut page, &floe);
    for (heading, terms) in sections {
        page.control("SH", [*heading]);
        for (term, meaning) in terms {
            page.control("TP", []).text([bold(term)]).text([roman(*meaning)]);
        }
    }
    page.render()
}

fn subcommands(page: &mut Roff, parent: &Command) {
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        page.control("SS", [command.get_bin_name().unwrap_or(command.get_name())]);
        usage(page, command);
        description(page, command);
        let is_own = |arg: &&Arg| !arg.is_hide_set() && !arg.is_global_set() && arg.get_id() != "help";
        command.get_arguments().filter(is_own).for_each(|arg| argument(page, arg));
        subcommands(page, command);
    }
}

fn usage(page: &mut Roff, command: &Command) {
    for form in command.clone().render_usage().to_string().trim_start_matches("Usage:").lines() {
        page.text([bold(form.trim())]).control("br", []);
    }
}

fn description(page: &mut Roff, command: &Command) {
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    for paragraph in about.split("\n\n") {
        page.control("PP", []).text([roman(paragraph)]);
    }
}

fn argument(page: &mut Roff, arg: &Arg) {
    let takes_values = arg.get_action().takes_values();
    let mut help = Vec::from_iter(arg.get_long_help().or(arg.get_help()).map(ToString::to_string));
    let choices = arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).join(", ");
    let default = arg.get_default_values().iter().map(|value| value.to_string_lossy()).join(", ");
    for (label, text) in [("one of", choices), ("default", default)] {
        help.extend((takes_values && !text.is_empty()).then(|| format!("[{label}: {text}]")));
    }
    // The usage line has shown it already.
    if arg.is_positional() && help.is_empty() {
        return;
    }
    let flags = [arg.get_short().map(|short| format!("-{short}")), arg.get_long().map(|long| format!("--{long}"))];
    let flags = flags.into_iter().flatten().join(", ");
    let mut term: Vec<Inline> = if flags.is_empty() { Vec::new() } else { vec![bold(flags), roman(" ")] };
    term.extend(arg.get_value_names().filter(|_| takes_values).map(|names| italic(names.join(" "))));
    page.control("TP", []).text(term).text([roman(help.join(" "))]);
}
