//! The commands and their options.

use crate::model::StageKind;
use clap::builder::TypedValueParser;
use clap::{Args, Parser, Subcommand};
use std::path::PathBuf;
use strum::VariantNames;

/// Builds and tests a code across a matrix of compilers, and says what changed and why.
///
/// SWEEP is a sweep's number, or a matrix's name for its latest sweep that is not a trial; left out,
/// it is the latest of all. CELL is `axis=value,...`, as much of it as is unambiguous.
#[derive(Parser)]
#[command(name = "floe", version, max_term_width = 100)]
pub struct Cli {
    /// The directory of results and logs [default: $XDG_STATE_HOME/floe]
    #[arg(long, global = true, env = "FLOE_STATE", value_name = "DIR", hide_env_values = true)]
    pub state: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check a matrix and list its cells, without running anything
    Plan {
        matrix: PathBuf,
        /// Also check the stages against these pools, and estimate node-hours
        #[arg(long, value_name = "FILE")]
        agents: Option<PathBuf>,
        /// Keep only the cells with this value, or in this version range
        #[arg(long, value_name = "AXIS=VALUE")]
        only: Vec<String>,
    },
    /// Run a sweep of a matrix, and report it
    Run(Run),
    /// Run a trial with other values, and say what they fix and break
    Try {
        #[command(flatten)]
        run: Run,
        /// Values in place of the matrix's own, such as cpe=26.09
        #[arg(value_name = "AXIS=VALUE[,VALUE]", required_unless_present_any = ["reference", "patch"])]
        values: Vec<String>,
        /// Build this branch, tag or commit, and not the baseline's
        #[arg(long = "ref", value_name = "REF")]
        reference: Option<String>,
        /// Apply this patch to the source
        #[arg(long, value_name = "FILE")]
        patch: Vec<PathBuf>,
    },
    /// Report a sweep
    Show {
        sweep: Option<String>,
        /// Wait for it to end, and exit as `run` does
        #[arg(long)]
        wait: bool,
    },
    /// Report only what changed in a sweep: since its baselines, or since OLD
    #[command(override_usage = "floe diff [OPTIONS] [[OLD] NEW]")]
    Diff {
        #[arg(num_args = 0..=2, value_name = "SWEEP")]
        sweeps: Vec<String>,
        /// Compare within one sweep: each cell that has the new value with its twin that has the old
        #[arg(long, value_name = "AXIS=OLD,NEW")]
        across: Option<String>,
    },
    /// List sweeps, the newest first
    Sweeps {
        /// Only those of the matrix with this name
        matrix: Option<String>,
        /// The most sweeps to list
        #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
        limit: u32,
    },
    /// List the results of a matrix's cells over time
    History {
        /// The matrix's name, or its file
        matrix: String,
        cell: Option<String>,
        /// The most sweeps to look at
        #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
        limit: u32,
    },
    /// Print a cell's log
    Log {
        sweep: String,
        cell: String,
        /// Keep printing until the cell ends
        #[arg(long, short)]
        follow: bool,
        /// Only this stage's
        #[arg(long, value_name = "NAME")]
        stage: Option<String>,
        /// Also those of the runs that confirmed or repeated it
        #[arg(long)]
        all_runs: bool,
    },
    /// List bugs across sweeps and matrices, or show the life of one
    Bugs {
        /// A signature, or its start
        signature: Option<String>,
        /// Only those seen in the matrix with this name
        #[arg(long, value_name = "NAME")]
        matrix: Option<String>,
        /// The most bugs to list
        #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
        limit: u32,
    },
    /// Find the first version or commit that has a cell's bug, or the first that no longer does
    Bisect(Bisect),
    /// Write a bundle that shows a cell's bug without floe, for a vendor
    Repro(Repro),
    /// One step of `repro`, inside a job
    #[command(hide = true)]
    Errand { step: crate::investigate::Step, dir: PathBuf, files: Vec<PathBuf> },
    /// Serve the dashboard on this host's loopback, and say how to reach it
    Dashboard {
        /// The port to listen on [default: one that stays the same for this state]
        #[arg(long)]
        port: Option<u16>,
    },
    /// Write a sweep's report in a form to publish
    Report(Report),
    /// Classify any log; `-` is standard input
    Classify {
        log: PathBuf,
        /// The exit status of the command that wrote it
        #[arg(long, default_value_t = 1, allow_negative_numbers = true, value_name = "N")]
        exit: i32,
        /// What that command did
        #[arg(long, value_parser = clap::builder::PossibleValuesParser::new(StageKind::VARIANTS).try_map(|kind| kind.parse::<StageKind>()))]
        kind: Option<StageKind>,
        /// Use this matrix's own rules too
        #[arg(long, value_name = "FILE")]
        matrix: Option<PathBuf>,
    },
    /// Run the daemon, with the schedules of a directory of matrices
    Serve(Serve),
    /// Run jobs for the daemon on this host
    Agent {
        /// The pool to join [default: the first]
        #[arg(long, value_name = "NAME")]
        pool: Option<String>,
        /// Offer this many CPUs, and not the pool's number
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
        cpus: Option<u32>,
        /// Offer this many GPUs, and not the pool's number
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=1024))]
        gpus: Option<u32>,
        /// The node's name [default: Slurm's for it, or the host's]
        #[arg(long, value_name = "NAME")]
        node: Option<String>,
        #[arg(long, hide = true)]
        allocation: Option<i64>,
        /// Only check that this host reaches the daemon and its directories
        #[arg(long)]
        check: bool,
    },
    /// Say what is running, what is waiting, and why
    Status,
    /// End a running sweep
    Cancel { sweep: String },
    /// Run a sweep's inconclusive cells again, from the same inputs
    Retry {
        sweep: String,
        /// The pools to run in [default: those last used]
        #[arg(long, value_name = "FILE")]
        agents: Option<PathBuf>,
        /// Print the sweep's number and return, leaving it to run
        #[arg(long)]
        detach: bool,
    },
    /// Check the directories, the module system and Slurm, with a real test allocation
    Doctor {
        /// The pools to check [default: the daemon's]
        #[arg(long, value_name = "FILE")]
        agents: Option<PathBuf>,
        /// How long to wait for each test allocation
        #[arg(long, default_value = "10m", value_parser = humantime::parse_duration, value_name = "TIME")]
        wait: std::time::Duration,
    },
    /// Copy the results, logs and sources of a live state to a new directory
    Backup { dir: PathBuf },
    /// Remove old logs and work directories now, as the daemon does daily
    Prune,
    #[command(flatten)]
    Setup(super::setup::Setup),
}

#[derive(Args)]
pub struct Run {
    pub matrix: PathBuf,
    /// The pools to run in [default: this machine's CPUs]
    #[arg(long, value_name = "FILE")]
    pub agents: Option<PathBuf>,
    /// Run at most N jobs at once; without --agents, even if the machine has fewer CPUs
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    pub jobs: Option<u32>,
    /// Keep only the cells with this value, or in this version range
    #[arg(long, value_name = "AXIS=VALUE")]
    pub only: Vec<String>,
    /// Run each cell N times from its start, to measure how often it fails
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub repeat: Option<u32>,
    /// Print the sweep's number and return, leaving it to run
    #[arg(long)]
    pub detach: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// For a GitHub issue
    Markdown,
    /// A test case for each cell
    Junit,
    /// A row for each cell
    Csv,
    /// A feed of the last sweeps
    Atom,
    /// The dashboard's pages as a static site
    Html,
}

#[derive(Args)]
pub struct Report {
    /// For atom and html, only its matrix is covered, up to it [default: the latest; for those, every matrix]
    pub sweep: Option<String>,
    #[arg(long, value_enum, default_value_t = Format::Markdown)]
    pub format: Format,
    /// The file to write, or for html the directory [default: standard output]
    #[arg(long, value_name = "PATH", required_if_eq("format", "html"))]
    pub out: Option<PathBuf>,
    /// For atom and html: how many sweeps of each matrix
    #[arg(long, default_value_t = 14, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub last: u32,
    /// For html: publish whole logs too
    #[arg(long)]
    pub with_logs: bool,
    /// Publish the variables that steer the toolchain too
    #[arg(long)]
    pub with_env: bool,
}

/// The failure that an investigation starts from.
#[derive(Args)]
pub struct Failure {
    pub sweep: String,
    pub cell: String,
    /// Which of the cell's failures, by its signature or the start of it [default: the first]
    #[arg(long)]
    pub signature: Option<String>,
    /// The pools to run in [default: those last used]
    #[arg(long, value_name = "FILE")]
    pub agents: Option<PathBuf>,
}

#[derive(Args)]
pub struct Bisect {
    #[command(flatten)]
    pub failure: Failure,
    /// Search along this version axis [default: the commits, if the cell passed on an earlier one;
    /// or else the axis that is blamed]
    #[arg(long, value_name = "AXIS[=VALUE,...]", conflicts_with = "commits")]
    pub axis: Option<String>,
    /// Search the commits of the source
    #[arg(long)]
    pub commits: bool,
    /// Search no further than this version or commit, which should not have the bug
    #[arg(long, value_name = "VERSION|REF")]
    pub good: Option<String>,
    /// Find the first later one that does not have the bug
    #[arg(long)]
    pub fixed: bool,
    /// Run each point N times, for a bug that is flaky
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub repeat: Option<u32>,
    /// Probe N points at once [default: as many as the pool has room for, up to 8]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    pub jobs: Option<u32>,
}

#[derive(Args)]
pub struct Repro {
    #[command(flatten)]
    pub failure: Failure,
    /// A new or empty directory
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Shrink the input with C-Vise or llvm-reduce, and try lower optimisation levels
    #[arg(long)]
    pub reduce: bool,
    /// How long the reducer may run
    #[arg(long, default_value = "10m", value_parser = humantime::parse_duration, value_name = "TIME", requires = "reduce")]
    pub budget: std::time::Duration,
}

#[derive(Args)]
pub struct Serve {
    /// The pools to run in [default: this machine's CPUs]
    #[arg(long, value_name = "FILE")]
    pub agents: Option<PathBuf>,
    /// Run each matrix in this directory at its `schedule`
    #[arg(long, value_name = "DIR")]
    pub matrices: Option<PathBuf>,
    /// The address to listen on, as HOST or HOST:PORT [default: loopback, unless other hosts need it]
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<String>,
    /// Replace an owner on another host that does not answer. Be sure that it is gone
    #[arg(long)]
    pub take_over: bool,
    /// Started by another command, which gives the pools on standard input
    #[arg(long, hide = true)]
    pub on_demand: bool,
}
