//! What the scheduler knows of an agent, and of an allocation.

use super::{AgentId, AllocationId, ProcessId, outcome::words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AgentInfo {
    pub id: AgentId,
    pub pool: String,
    pub node: String,
    pub cpus: u32,
    pub gpus: u32,
    /// `None` for an agent that was started by hand.
    pub allocation: Option<AllocationId>,
    pub process: ProcessId,
}

/// A node of a pool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub pool: String,
    pub name: String,
}

impl AgentInfo {
    pub fn is_on(&self, node: &Node) -> bool {
        self.pool == node.pool && self.node == node.name
    }
}

words!(
    /// Where an attempt stands in the agent that holds it.
    Phase {
        /// Or sent ahead, and waiting for a free slot.
        Running,
        /// Its result is not delivered yet.
        Done,
    }
);

/// What the batch system says of an allocation.
#[derive(Clone, Debug, PartialEq)]
pub enum Sighted {
    /// With the reason that it waits.
    Pending(String),
    /// Pending for a reason that will never pass.
    Hopeless(String),
    Running,
    /// With the way it ended.
    Ended(String),
}

/// The answer to a request for an allocation.
#[derive(Clone, Debug, PartialEq)]
pub enum Submitted {
    Accepted,
    /// No answer came, and it may have been accepted all the same.
    Unsure(String),
    /// Refused for now.
    Deferred(String),
    Rejected(String),
}
