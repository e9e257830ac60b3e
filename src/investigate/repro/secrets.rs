//! Keeps tokens, passwords and keys out of a bundle.

use crate::host;
use crate::model::Env;
use anyhow::Result;
use itertools::Itertools;
use regex::bytes::{Captures, Regex};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

const NAME: &str = r"(?i:\w*(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|COOKIE|WEBHOOK)\w*|\w+_(?:KEY|PASS|PAT|AUTH)(?:_\w+)?|(?-i:KEY|PASS|PAT|AUTH))";
/// A shorter value would match by chance.
const SHORTEST: usize = 6;

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("a valid pattern")
}

/// Secrets that are known by their form. The first group that matches is the secret.
static FORMS: LazyLock<Regex> = LazyLock::new(|| {
    regex(&format!(
        r#"://([^/\s@:$]*:[^/\s@$]+|[\w-]{{20,}})@|(?i:bearer|authorization: basic) ([\w.+/=~-]{{8,}})|\b{NAME}=["']?([^\s"'$;`][^\s"';`]{{5,}})"#
    ))
});

pub struct Secrets(Option<Regex>);

impl Secrets {
    pub fn is_name(name: &str) -> bool {
        static WHOLE: LazyLock<Regex> = LazyLock::new(|| regex(&format!("^{NAME}$")));
        WHOLE.is_match(name.as_bytes())
    }

    pub fn is_file(path: &Path) -> bool {
        static FILE: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r"^(\.git|\.env(\..*)?|\.envrc|\.netrc|\.git-credentials|\.npmrc|\.pypirc|\.ssh|\.aws|id_(rsa|ecdsa|ed25519)|.*\.(pem|p12))$",
            )
        });
        path.file_name().is_some_and(|name| FILE.is_match(name.as_bytes()))
    }

    /// The values of the variables that are named like secrets, and what looks like one in any value or script.
    pub fn of(env: &Env, scripts: &[&str]) -> Secrets {
        let named =
            env.iter().filter(|(name, _)| Secrets::is_name(&name.to_string_lossy())).map(|(_, value)| value.as_bytes());
        let texts = env.iter().map(|(_, value)| value.as_bytes()).chain(scripts.iter().map(|script| script.as_bytes()));
        let formed =
            texts.flat_map(|text| FORMS.captures_iter(text)).filter_map(|found| found.iter().skip(1).flatten().next());
        let values = named.chain(formed.map(|found| found.as_bytes()));
        // Such as SSH_AUTH_SOCK: where a secret is kept is no secret.
        let is_path = |value: &[u8]| value.starts_with(b"/") && Path::new(std::ffi::OsStr::from_bytes(value)).exists();
        let values = values
            .filter(|value| value.len() >= SHORTEST && !is_path(value))
            .unique()
            .sorted_by_key(|value| usize::MAX - value.len());
        let pattern = values.map(|value| value.iter().map(|byte| format!(r"\x{byte:02x}")).join("")).join("|");
        Secrets((!pattern.is_empty()).then(|| regex(&pattern)))
    }

    /// A secret is overwritten, not removed, so that an object file stays whole.
    fn blank(&self, bytes: Vec<u8>) -> Vec<u8> {
        let Some(values) = &self.0 else { return bytes };
        values.replace_all(&bytes, |found: &Captures| vec![b'x'; found[0].len()]).into_owned()
    }

    /// For a log or a script, in which the forms of secrets count too.
    pub fn scrub(&self, text: &str) -> String {
        let mut bytes = self.blank(text.into());
        let found = FORMS
            .captures_iter(&bytes)
            .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
            .collect_vec();
        found.into_iter().for_each(|range| bytes[range].fill(b'x'));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn scrub_tree(&self, dir: &Path) -> Result<()> {
        let Some(values) = &self.0 else { return Ok(()) };
        for path in host::entries(dir) {
            let kind = path.symlink_metadata()?.file_type();
            if kind.is_dir() {
                self.scrub_tree(&path)?;
            } else if let Some(bytes) =
                kind.is_file().then(|| std::fs::read(&path)).transpose()?.filter(|bytes| values.is_match(bytes))
            {
                std::fs::write(&path, self.blank(bytes))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_by_name_or_by_form() {
        let env = Env::from_block(
            b"GH_TOKEN=ghp_abcdef\0https_proxy=http://me:hunter22@proxy\0PATH=/bin\0BYPASS=always-on\0KEYS=qwerty\0",
        );
        let secrets = Secrets::of(&env, &["export DB_PASS='s3cr3t!'"]);
        for (text, scrubbed) in [
            ("-DV=ghp_abcdef me:hunter22 s3cr3t!", "-DV=xxxxxxxxxx xxxxxxxxxxx xxxxxxx"),
            (
                "OLD_API_KEY=0123456789 curl -H 'Authorization: Bearer abcdefgh'",
                "OLD_API_KEY=xxxxxxxxxx curl -H 'Authorization: Bearer xxxxxxxx'",
            ),
            (
                "--debug-pass=Structure always-on qwerty TOKEN=$FROM_OUTSIDE ssh://git@host",
                "--debug-pass=Structure always-on qwerty TOKEN=$FROM_OUTSIDE ssh://git@host",
            ),
        ] {
            assert_eq!(secrets.scrub(text), scrubbed);
        }
    }
}
