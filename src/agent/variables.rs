//! The variables that tell a job its cell, its CPUs and its GPUs.

use super::job::Attempt;
use crate::model::Env;
use crate::slurm;
use itertools::Itertools;
use std::path::Path;

pub const GPU_VARIABLES: [&str; 5] =
    ["ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"];

impl Attempt<'_> {
    pub(super) fn describe_job(&self, env: &mut Env, dir: &Path) {
        let (job, stage) = (self.job, self.stage());
        if slurm::within_allocation(&self.site.env) {
            slurm::shape_steps(env, job.cpus, job.cpus < self.site.cpus);
        }
        if !self.gpus.is_empty() {
            *env = env.only(|name| !GPU_VARIABLES.contains(&name));
            for name in ["ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"] {
                let given = self.base_env().get(name).map(|list| list.split(',').collect_vec()).unwrap_or_default();
                env.set(
                    name,
                    self.gpus
                        .iter()
                        .map(|i| given.get(*i as usize).map_or(i.to_string(), |id| (*id).to_owned()))
                        .join(","),
                );
            }
            // HIP counts among the devices that ROCR leaves, and would otherwise take CUDA's list for that.
            env.set("HIP_VISIBLE_DEVICES", (0..self.gpus.len()).join(","));
        }
        let numbers = [
            ("FLOE_CPUS", job.cpus),
            ("FLOE_GPUS", job.gpus),
            ("FLOE_SHARD", job.id.shard + 1),
            ("FLOE_SHARDS", stage.shards),
            ("FLOE_SWEEP", job.id.sweep.0),
        ];
        numbers.iter().for_each(|(name, number)| env.set(name, number.to_string()));
        env.set("FLOE_STAGE", &stage.name);
        env.set("FLOE_CELL", job.axes.to_string());
        env.set("FLOE_WORKDIR", dir);
        if self.context.inputs.is_errand {
            env.set("FLOE_PROGRAM", crate::host::own_path());
        }
        job.axes.iter().for_each(|(axis, value)| env.set(axis, value));
    }
}
