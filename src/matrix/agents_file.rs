//! Reads an agents file. docs/agents.md describes the format.

use super::fields::Read;
use super::variables::Scope;
use super::yaml::{Document, Key, Node};
use crate::model::{Axes, BadInput, Env, Launch, Pool, Pools, SlurmPool};
use std::path::Path;

/// `cpus` is the size of this machine, which a local pool has unless it says otherwise.
pub fn read_agents(path: &Path, env: &Env, cpus: u32) -> Result<Pools, BadInput> {
    let document = Document::open(path)?;
    let reader = Reader {
        scope: Scope { env, axes: Vec::new(), own: Vec::new(), has_modules: false },
        defaults: Pools::local(cpus),
    };
    document.read(|root| {
        let top =
            root.fields("an agents file", &["workdir", "listen", "lease", "keep_logs", "keep_workdirs", "pools"])?;
        let days = |name: &str, default: f64| {
            Ok(top.optional(name, Node::duration)?.map_or(default, |seconds| seconds / 86400.0))
        };
        let pools = top.required("pools")?;
        if pools.entries()?.is_empty() {
            return Err(pools.mistake("there are no pools").help("write one as in `local: {cpus: 8}`"));
        }
        let home = |path: String| {
            path.strip_prefix("~/").zip(env.get("HOME")).map_or(path.clone(), |(rest, home)| format!("{home}/{rest}"))
        };
        Ok(Pools {
            file: Some(path.canonicalize().unwrap_or_else(|_| path.to_owned())),
            workdir: top.optional("workdir", |node| Ok(document.beside(&home(reader.text(node)?))))?,
            listen: top.optional("listen", |node| reader.text(node))?,
            lease: top.optional("lease", Node::duration)?.unwrap_or(reader.defaults.lease).max(2.0),
            keep_logs: days("keep_logs", reader.defaults.keep_logs)?,
            keep_workdirs: days("keep_workdirs", reader.defaults.keep_workdirs)?,
            pools: pools.entries()?.iter().map(|(key, node)| reader.pool(key, node)).collect::<Read<_>>()?,
        })
    })
}

struct Reader<'a> {
    scope: Scope<'a>,
    defaults: Pools,
}

/// The options of `sbatch` that floe sets itself, and relies on.
const OWN_OPTIONS: [(&str, &str); 9] = [
    ("--nodes", "-N"),
    ("--job-name", "-J"),
    ("--time", "-t"),
    ("--output", "-o"),
    ("--array", "-a"),
    ("--wait", "-W"),
    ("--requeue", "--requeue"),
    ("--wrap", "--wrap"),
    ("--clusters", "-M"),
];

impl Reader<'_> {
    fn text(&self, node: &Node) -> Read<String> {
        self.scope.env.expand(&self.scope.early(node)?, &Axes::default()).map_err(|problem| node.mistake(problem))
    }

    fn pool(&self, key: &Key, node: &Node) -> Read<Pool> {
        if key.name.is_empty() || !key.name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
            return Err(key.place.mistake("a pool's name may hold letters, digits, `-`, `_` and `.`"));
        }
        let fields = node.fields("a pool", &["cpus", "gpus", "slurm", "manual", "health", "idle"])?;
        let has_slurm = node.entries()?.iter().find(|(key, _)| key.name == "slurm");
        let launch = match (has_slurm, fields.optional("manual", Node::flag)?) {
            (Some((key, _)), Some(true)) => {
                return Err(key.place.mistake("a pool is either `manual` or started by `slurm`"));
            }
            (Some((_, slurm)), _) => Launch::Slurm(self.slurm(slurm)?),
            (None, Some(true)) => Launch::Manual,
            (None, _) => Launch::Local,
        };
        let local = &self.defaults.pools[0];
        Ok(Pool {
            name: key.name.clone(),
            cpus: match fields.get("cpus") {
                None if launch == Launch::Local => local.cpus,
                _ => fields.required("cpus")?.number(1..=1_000_000)?,
            },
            gpus: fields.optional("gpus", |node| node.number(0..=1024))?.unwrap_or(0),
            health: fields.optional("health", super::stages::script)?,
            // An idle node is billed, and the next stage of a cell comes at once or much later.
            idle: fields.optional("idle", Node::duration)?.unwrap_or(if launch == Launch::Local {
                local.idle
            } else {
                10.0
            }),
            launch,
        })
    }

    fn slurm(&self, node: &Node) -> Read<SlurmPool> {
        let fields =
            node.fields("`slurm`", &["account", "partition", "time", "max_allocations", "max_queued", "poll", "args"])?;
        let argument = |node: &Node| {
            let text = self.text(node)?;
            let option = text.split(['=', ' ']).next().unwrap_or_default();
            let is_one_node = ["--nodes=1", "-N1", "-N 1"].contains(&&*text);
            match OWN_OPTIONS.iter().find(|(long, short)| {
                (option.len() > 4 && long.starts_with(option) || text.starts_with(short)) && !is_one_node
            }) {
                Some((long, _)) => Err(node
                    .mistake(format!("floe decides `{long}` itself"))
                    .help("remove it; an allocation is one node, for the pool's `time`")),
                // `-C nvme` is two arguments, and `--comment=a b` one.
                None => {
                    Ok(match text.split_once(' ').filter(|(first, _)| first.starts_with('-') && !first.contains('=')) {
                        Some((option, value)) => vec![option.to_owned(), value.trim().to_owned()],
                        None => vec![text],
                    })
                }
            }
        };
        let max_allocations = fields.optional("max_allocations", |node| node.number(1..=10_000))?.unwrap_or(4) as usize;
        Ok(SlurmPool {
            account: fields.optional("account", |node| self.text(node))?,
            partition: fields.optional("partition", |node| self.text(node))?,
            time: (fields.optional("time", Node::duration)?.unwrap_or(3600.0) / 60.0).ceil() * 60.0,
            max_allocations,
            max_queued: fields
                .optional("max_queued", |node| node.number(1..=10_000))?
                .map_or(max_allocations.min(4), |n| n as usize),
            poll: fields.optional("poll", Node::duration)?.unwrap_or(30.0).max(0.5),
            args: fields.list("args", argument)?.concat(),
        })
    }
}
