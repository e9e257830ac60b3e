//! The agents and attempts that are under way.

use super::database::{Store, from_json, json};
use crate::model::{AgentId, AgentInfo, AttemptId, CellId, JobId, SweepId};
use anyhow::Result;

impl Store {
    pub fn add_agent(&self, agent: &AgentInfo) -> Result<()> {
        self.run("INSERT OR REPLACE INTO agents VALUES (?, ?)", (agent.id.0, json(agent)))
    }

    pub fn remove_agent(&self, agent: AgentId) -> Result<()> {
        self.run("DELETE FROM agents WHERE id = ?", [agent.0])
    }

    pub fn forget_agents(&self) -> Result<()> {
        Ok(self.db.execute_batch("DELETE FROM agents WHERE true; DELETE FROM attempts WHERE true")?)
    }

    pub fn agents(&self) -> Result<Vec<AgentInfo>> {
        self.all("SELECT json FROM agents", [], |row| from_json(row, 0))
    }

    pub fn add_attempt(&self, id: AttemptId, agent: AgentId, job: JobId) -> Result<()> {
        self.run(
            "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (id.0, agent.0, job.sweep.0, job.cell.0, job.restart, job.run, job.stage, job.shard),
        )
    }

    pub fn remove_attempt(&self, id: AttemptId) -> Result<()> {
        self.run("DELETE FROM attempts WHERE id = ?", [id.0])
    }

    pub fn attempts(&self, agent: AgentId) -> Result<Vec<(AttemptId, JobId)>> {
        self.all("SELECT id, sweep, cell, restart, run, stage, shard FROM attempts WHERE agent = ?", [agent.0], |row| {
            let (sweep, cell) = (SweepId(row.get(1)?), CellId(row.get(2)?));
            Ok((
                AttemptId(row.get(0)?),
                JobId { sweep, cell, restart: row.get(3)?, run: row.get(4)?, stage: row.get(5)?, shard: row.get(6)? },
            ))
        })
    }
}
