//! Who is told when a sweep needs attention.

use super::outcome::words;
use serde::{Deserialize, Serialize};

words!(Payload { Json, Slack });

/// It has no `Debug`, since a webhook's address is a secret.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recipient {
    Webhook {
        url: String,
        format: Payload,
    },
    /// Bash, which gets the event on its standard input.
    Command(String),
}
