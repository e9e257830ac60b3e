//! One newtype for each kind of id.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($inner:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[derive(JsonSchema)]
        #[serde(transparent)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id!(
    /// A sweep's number, from 1, across all matrices of a state directory.
    SweepId(u32)
);
id!(
    /// A cell's position in its sweep, from 0.
    CellId(u32)
);
id!(
    /// One try of one job. Never reused, so a repeated or late result is harmless.
    AttemptId(i64)
);
id!(
    /// One agent process, which picks the number at random.
    AgentId(i64)
);
id!(
    /// floe's own number for one request for an agent, known before Slurm gives a job id.
    AllocationId(i64)
);

/// One shard of one stage of one cell. Stages and shards count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobId {
    pub sweep: SweepId,
    pub cell: CellId,
    /// How often the cell had been started over before.
    pub restart: u32,
    /// 0, unless the job is being repeated to confirm a failure or to measure its rate.
    pub run: u32,
    pub stage: u32,
    pub shard: u32,
}

/// A process, told apart from any later one that reuses its pid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProcessId {
    pub host: String,
    pub pid: u32,
    /// The boot and the clock tick at which it started.
    pub birth: String,
}

/// A short, stable digest of some pieces of text.
pub fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_ref()).update(&[0]);
    }
    hasher.finalize().to_hex()[..12].to_owned()
}

/// The [`digest`] of a value's JSON.
pub fn digest_of(value: &impl Serialize) -> String {
    digest([serde_json::to_vec(value).expect("model types have text keys")])
}
