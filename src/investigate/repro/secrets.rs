//! Keeps tokens, passwords and keys out of a bundle.

use crate::host;
use crate::model::Env;
use anyhow::Result;
use itertools::Itertools;
use regex::bytes::{Match, Regex};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const NAME: &str = r"(?i:\w*(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|COOKIE|WEBHOOK)\w*|\w+_(?:KEY|PASS|PWD|PAT|AUTH|JWT)(?:_\w+)?|(?-i:KEY|PASS|PAT|AUTH|JWT))";
/// A shorter value would match by chance.
const SHORTEST: usize = 6;

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("a valid pattern")
}

/// Forms that are a secret wherever they stand. In each form, the first group that matches is the secret.
const SURE: [&str; 6] = [
    r"://([^/\s@:$]*:[^/\s@$]+|[\w-]{20,})@",
    r"\b((?:gh[pousr]_|github_pat_|gl(?:pat|cbt|ptt|rt|dt)-|xox[abprs]-|pypi-Ag)[\w-]{8,}|hf_[A-Za-z]{30,}|A[KS]IA[A-Z0-9]{16})",
    r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    r"hooks\.slack\.com/services/([\w/]+)",
    r"(?s)PRIVATE KEY(?: BLOCK)?-----(.+?)(?:-----END|\z)",
    r"(?i:authorization: (?:basic|bearer|token)) ([\w.+/=~-]{8,})",
];
static SURE_FORMS: LazyLock<Regex> = LazyLock::new(|| regex(&SURE.join("|")));

/// With the forms of scripts, logs and settings, which in a program's source are only code.
static ALL_FORMS: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#"(?:"([^"$`\n]{6,})"|'([^'\n]{6,})'|([^\s"'$;`][^\s"';`]{5,}))"#;
    let leads = [
        format!(r"\b{NAME}="),
        format!(r#"(?m:^|["'])[ \t]*[\w-]*{NAME}["']?(?::| =) +"#),
        r"--(?:[a-z]+-)?(?:password|token|secret|api-key)[ =]".to_owned(),
        r"\b(?:Bearer|sshpass -p) ".to_owned(),
    ];
    let login = r#"(?: -u|--user)[ =]?["']?[\w.@-]+:([^\s"'$][^\s"']{5,})"#;
    regex(&format!("{}|{login}|(?:{}){value}", SURE.join("|"), leads.join("|")))
});

fn found_in<'a>(forms: &'a Regex, bytes: &'a [u8]) -> impl Iterator<Item = Match<'a>> {
    forms.captures_iter(bytes).filter_map(|found| found.iter().skip(1).flatten().next())
}

/// The values that are known to be secrets.
pub struct Secrets(Option<Regex>);

impl Secrets {
    pub fn is_name(name: &str) -> bool {
        static WHOLE: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{NAME}$")));
        WHOLE.is_match(name.as_bytes())
    }

    pub fn is_file(path: &Path) -> bool {
        static FILE: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r"^(\.git|\.env(\..*)?|\.envrc|\.netrc|\.git-credentials|\.npmrc|\.pypirc|\.ssh|\.aws|id_(rsa|dsa|ecdsa|ed25519)|.*\.(pem|p12))$",
            )
        });
        path.file_name().is_some_and(|name| FILE.is_match(name.as_bytes()))
    }

    /// The values of the variables that are named like secrets, and what looks like one in any value or script.
    pub fn of(env: &Env, scripts: &[&str]) -> Secrets {
        // Such as SORT_KEY=density.
        let is_a_word = |name: &str, value: &[u8]| {
            name.to_uppercase().ends_with("KEY") && value.len() < 16 && value.iter().all(u8::is_ascii_lowercase)
        };
        let named = env.iter().map(|(name, value)| (name.to_string_lossy(), value.as_bytes()));
        let named =
            named.filter(|(name, value)| Secrets::is_name(name) && !is_a_word(name, value)).map(|(_, value)| value);
        let texts = env.iter().map(|(_, value)| value.as_bytes()).chain(scripts.iter().map(|script| script.as_bytes()));
        let formed = texts.flat_map(|text| found_in(&ALL_FORMS, text)).map(|found| found.as_bytes());
        let values = named.chain(formed.filter(|value| !is_a_word("KEY", value)));
        // Such as SSH_AUTH_SOCK: where a secret is kept is no secret.
        let is_path = |value: &[u8]| value.starts_with(b"/") && Path::new(std::ffi::OsStr::from_bytes(value)).exists();
        let values = values
            .filter(|value| value.len() >= SHORTEST && !is_path(value))
            .unique()
            .sorted_by_key(|value| usize::MAX - value.len());
        let pattern = values.map(|value| value.iter().map(|byte| format!(r"\x{byte:02x}")).join("")).join("|");
        Secrets((!pattern.is_empty()).then(|| regex(&pattern)))
    }

    /// A secret is overwritten, not removed, so that an object file stays whole. Gives whether there was any.
    fn blank(&self, bytes: &mut [u8], forms: &Regex) -> bool {
        let known = self.0.iter().flat_map(|values| values.find_iter(bytes));
        let ranges = known.chain(found_in(forms, bytes)).map(|found| found.range()).collect_vec();
        let mut is_changed = false;
        for at in ranges.into_iter().flatten() {
            is_changed |= bytes[at] != b'\n' && std::mem::replace(&mut bytes[at], b'x') != b'x';
        }
        is_changed
    }

    /// For a log or a script.
    pub fn scrub(&self, text: &str) -> String {
        let mut bytes = Vec::from(text);
        self.blank(&mut bytes, &ALL_FORMS);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Gives the files that it changed.
    pub fn scrub_tree(&self, dir: &Path) -> Result<Vec<PathBuf>> {
        static SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
            regex(r"(?i)(rc|\.(cfg|conf|config|ini|env|properties|toml|ya?ml|json|sh|bash|sbatch|slurm))$")
        });
        let mut changed = Vec::new();
        for path in host::entries(dir) {
            let (kind, name) = (path.symlink_metadata()?.file_type(), path.strip_prefix(dir)?);
            if kind.is_dir() {
                changed.extend(self.scrub_tree(&path)?.iter().map(|below| name.join(below)));
            } else if kind.is_file() {
                let is_settings = SETTINGS.is_match(name.as_os_str().as_bytes());
                let mut bytes = std::fs::read(&path)?;
                if self.blank(&mut bytes, if is_settings { &ALL_FORMS } else { &SURE_FORMS }) {
                    std::fs::write(&path, bytes)?;
                    changed.push(name.to_owned());
                }
            }
        }
        Ok(changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_by_name_or_by_form() {
        let env = Env::from_block(
            b"GH_TOKEN=ghp_abcdef\0https_proxy=http://me:hunter22@proxy\0PATH=/bin\0BYPASS=always-on\0KEYS=qwerty\0SORT_KEY=density\0DB_PWD=letmein\0",
        );
        let secrets = Secrets::of(&env, &["export DB_PASS='s3cr3t!'"]);
        for (text, scrubbed) in [
            ("-DV=ghp_abcdef me:hunter22 s3cr3t!", "-DV=xxxxxxxxxx xxxxxxxxxxx xxxxxxx"),
            (
                "OLD_API_KEY=0123456789 curl -H 'Authorization: Bearer abcdefgh'",
                "OLD_API_KEY=xxxxxxxxxx curl -H 'Authorization: Bearer xxxxxxxx'",
            ),
            ("tok ghp_fromAnotherShell1 letmein", "tok xxxxxxxxxxxxxxxxxxxxx xxxxxxx"),
            ("LIC_PASSWORD=\"two words\" curl -u me:hunter3", "LIC_PASSWORD=\"xxxxxxxxx\" curl -u me:xxxxxxx"),
            ("x -H 'PRIVATE-TOKEN: abcdef' --password abcdef", "x -H 'PRIVATE-TOKEN: xxxxxx' --password xxxxxx"),
            (
                "password: hunter3\n--PRIVATE KEY-----\nab\n-----END",
                "password: xxxxxxx\n--PRIVATE KEY-----\nxx\n-----END",
            ),
            ("mean density; a.c:1: unexpected token: semicolon", "mean density; a.c:1: unexpected token: semicolon"),
            (
                "--debug-pass=Structure always-on qwerty TOKEN=$FROM_OUTSIDE ssh://git@host",
                "--debug-pass=Structure always-on qwerty TOKEN=$FROM_OUTSIDE ssh://git@host",
            ),
        ] {
            assert_eq!(secrets.scrub(text), scrubbed);
        }
    }
}
