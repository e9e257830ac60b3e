//! One line of a matrix's `modules`.

use super::Axes;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Verb {
    #[strum(to_string = "load", serialize = "add")]
    Load,
    #[strum(to_string = "unload", serialize = "rm")]
    Unload,
    #[strum(to_string = "swap", serialize = "switch")]
    Swap,
    Use,
    Unuse,
    Purge,
    Reset,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModuleCommand {
    pub verb: Verb,
    pub words: Vec<String>,
}

impl ModuleCommand {
    /// A line with no verb is a load. A load of nothing, as from an empty axis value, is no command.
    pub fn parse(line: &str) -> Result<Option<ModuleCommand>, String> {
        let mut words: Vec<String> = line.split_whitespace().map(str::to_owned).collect();
        if words.first().is_some_and(|word| word == "module") {
            words.remove(0);
        }
        let verb = words.first().and_then(|word| word.parse().ok());
        words.drain(..usize::from(verb.is_some()));
        let verb = verb.unwrap_or(Verb::Load);
        // Lmod takes `load -cce` for an unload, and succeeds.
        if let Some(word) = words.iter().find(|word| word.starts_with('-')) {
            return Err(format!("`{word}` is not a module's name; to remove a module, write `unload NAME`"));
        }
        match (verb, words.len()) {
            (Verb::Load, 0) => Ok(None),
            (Verb::Purge | Verb::Reset, 1..) => {
                Err(format!("`{line}` takes no names; put each command on its own line"))
            }
            (Verb::Unload | Verb::Use | Verb::Unuse, 0) => Err(format!("`{line}` needs a name")),
            (Verb::Swap, 0..=1 | 3..) => Err(format!("`{line}` needs two names, as in `swap cce cce/21.0.2`")),
            _ => Ok(Some(ModuleCommand { verb, words })),
        }
    }

    pub fn load(name: &str) -> ModuleCommand {
        ModuleCommand { verb: Verb::Load, words: vec![name.to_owned()] }
    }

    /// The modules that it asks for.
    pub fn loads(&self) -> &[String] {
        match self.verb {
            Verb::Load => &self.words,
            Verb::Swap => &self.words[1..],
            _ => &[],
        }
    }
}

/// The command as bash reads it.
impl fmt::Display for ModuleCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "module {}", <&str>::from(self.verb))?;
        self.words.iter().try_for_each(|word| write!(f, " {}", shell_word(word)))
    }
}

/// A word of a command that is shown for pasting, quoted only if it must be.
pub fn pasteable(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "=,._-+/:@".contains(c));
    if is_plain { text.to_owned() } else { shell_word(text) }
}

/// Text with `$name`s as one word of bash. A cell's axes are filled in, and other names left to the shell.
pub fn shell_template(text: &str, cell: &Axes) -> String {
    // No axis value or module's name holds a control character.
    let names = super::names_in(text);
    let marked: Vec<String> = names.iter().map(|name| format!("\u{1}{name}\u{1}")).collect();
    let lookup = |name: &str| cell.get(name).or_else(|| Some(&*marked[names.iter().position(|own| own == name)?]));
    let filled = super::expand(text, lookup).unwrap_or_else(|_| text.to_owned());
    let piece = |(index, piece): (usize, &str)| match piece {
        "" => String::new(),
        name if index % 2 == 1 => format!("\"${name}\""),
        literal => pasteable(literal),
    };
    filled.split('\u{1}').enumerate().map(piece).collect()
}

/// A line of `modules` as a command to paste; `None` if it comes to nothing.
pub fn pasteable_module_line(line: &str, cell: &Axes) -> Option<String> {
    // An axis value may hold several names, or a whole command.
    let kept = |name: &str| format!("${{{name}}}");
    let others: Vec<_> = super::names_in(line).into_iter().map(|name| (kept(&name), name)).collect();
    let lookup = |name: &str| cell.get(name).or_else(|| Some(&*others.iter().find(|(_, own)| own == name)?.0));
    let command = ModuleCommand::parse(&super::expand(line, lookup).ok()?).ok()??;
    let words = command.words.iter().map(|word| format!(" {}", shell_template(word, &Axes::default())));
    Some(format!("module {}{}", <&str>::from(command.verb), words.collect::<String>()))
}

/// Text as one word of a bash command.
pub fn shell_word(text: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(text).expect("only NUL is ever refused").into_owned()
}
