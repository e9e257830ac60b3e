//! Reads `notify`.

use super::fields::Read;
use super::variables::Scope;
use super::yaml::Node;
use crate::model::{Axes, Env, Payload, Recipient};

pub fn recipient(node: &Node, env: &Env) -> Read<Recipient> {
    let fields = node.fields("a notification", &["webhook", "format", "run"])?;
    let webhook = match (fields.get("webhook"), fields.get("run"), fields.get("format")) {
        (Some(webhook), None, _) => webhook,
        (None, Some(run), None) => return super::stages::script(run).map(Recipient::Command),
        _ => return Err(node.mistake("a notification is either a `webhook`, with its `format`, or a command to `run`")),
    };
    let text = Scope { env, axes: Vec::new(), own: Vec::new(), has_modules: false }.early(webhook)?;
    let url = env.expand(&text, &Axes::default()).map_err(|problem| webhook.mistake(problem))?.trim().to_owned();
    let Some((_, rest)) =
        url.split_once("://").filter(|(scheme, rest)| ["http", "https"].contains(scheme) && !rest.is_empty())
    else {
        return Err(webhook.mistake("a webhook's address must start with https:// or http://"));
    };
    let usual = if rest.starts_with("hooks.slack.com/") { Payload::Slack } else { Payload::Json };
    Ok(Recipient::Webhook { format: fields.optional("format", |node| node.word("format"))?.unwrap_or(usual), url })
}
