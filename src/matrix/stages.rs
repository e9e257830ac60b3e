//! Reads `stages`, `verify` and `rules`.

use super::fields::{Fields, Read};
use super::matrix_file::RuleCheck;
use super::variables::Scope;
use super::yaml::{Key, Node, Value};
use crate::model::{Amount, Metric, Outcome, ResultFormat, Results, Rule, Stage, Tolerance, Verify, names_in};

/// Linux passes at most 128 KiB in one argument, and `setup` shares it with `run`.
const MAX_SCRIPT: usize = 48 << 10;
const MAX_STAGES: usize = 64;
const MAX_RULES: usize = 1000;

/// Bash, as one text or a list of lines.
pub fn script(node: &Node) -> Read<String> {
    let script = node.items().iter().map(Node::text).collect::<Read<Vec<_>>>()?.join("\n");
    if script.len() > MAX_SCRIPT {
        return Err(node
            .mistake("this script is over the limit of 48 KiB")
            .help("keep it in a file of the source, and run that"));
    }
    Ok(script)
}

fn command(fields: &Fields) -> Read<String> {
    let node = fields.required("run")?;
    let script = script(node)?;
    if script.trim().is_empty() {
        Err(node.mistake("`run` is empty").help("give the command to run"))
    } else {
        Ok(script)
    }
}

pub fn verify(node: &Node, scope: &Scope) -> Read<Verify> {
    let fields = node.fields("a check", &["run", "contains"])?;
    Ok(Verify { run: command(&fields)?, contains: fields.list("contains", |node| scope.late(node))? })
}

pub fn stages(node: &Node, scope: &Scope) -> Read<Vec<Stage>> {
    if !(1..=MAX_STAGES).contains(&node.items().len()) {
        let help = "write each as `- {name: build, run: make}`";
        return Err(node.mistake(format!("a matrix needs from 1 to {MAX_STAGES} stages")).help(help));
    }
    let mut stages: Vec<Stage> = Vec::new();
    for node in node.items() {
        let stage = stage(node, scope)?;
        if stages.iter().any(|other| other.name == stage.name) {
            return Err(node
                .mistake(format!("a second stage named `{}`", stage.name))
                .help("give it its own name, and set `kind`"));
        }
        stages.push(stage);
    }
    Ok(stages)
}

fn stage(node: &Node, scope: &Scope) -> Read<Stage> {
    let keys = [
        "name",
        "run",
        "kind",
        "pool",
        "timeout",
        "cpus",
        "gpus",
        "shards",
        "keep_going",
        "infra_exit",
        "results",
        "verify",
        "metrics",
    ];
    let fields = node.fields("a stage", &keys)?;
    let name = super::matrix_file::label(fields.required("name")?)?;
    let shards = fields.optional("shards", |node| node.number(1..=1000))?.unwrap_or(1);
    Ok(Stage {
        run: command(&fields)?,
        kind: fields.optional("kind", |node| node.word("kind"))?.or(name.parse().ok()),
        pool: fields.optional("pool", Node::string)?,
        timeout: fields.optional("timeout", Node::duration)?,
        cpus: fields.optional("cpus", |node| node.amount(1))?.unwrap_or(Amount::Count(1)),
        gpus: fields.optional("gpus", |node| node.amount(0))?.unwrap_or(Amount::Count(0)),
        keep_going: fields.optional("keep_going", Node::flag)?.unwrap_or(false),
        infra_exit: fields.list("infra_exit", |node| Ok(node.number(1..=255)? as i32))?,
        results: fields.optional("results", |node| results(node, shards, scope))?,
        verify: fields.list("verify", |node| verify(node, scope))?,
        metrics: metrics(&fields)?,
        name,
        shards,
    })
}

fn results(node: &Node, shards: u32, scope: &Scope) -> Read<Results> {
    let glob = |node: &Node| {
        let text = scope.late(node)?;
        glob::Pattern::new(&text).map_err(|error| node.mistake(format!("not a glob: {}", error.msg)))?;
        Ok(text)
    };
    let (format, mut files) = match node.is_map() {
        false => (node.word("format")?, Vec::new()),
        true => {
            let fields = node.fields("`results`", &["format", "files"])?;
            (fields.required("format")?.word("format")?, fields.list("files", glob)?)
        }
    };
    match format {
        ResultFormat::Junit if files.is_empty() => {
            return Err(node
                .mistake("JUnit results need `files`")
                .help("as in `results: {format: junit, files: build/*.xml}`"));
        }
        ResultFormat::Automake if files.is_empty() => files.push("**/*.trs".to_owned()),
        ResultFormat::Cime if files.is_empty() => files.push("**/TestStatus".to_owned()),
        _ => {}
    }
    let is_shared = |glob: &&String| shards > 1 && !names_in(glob).iter().any(|name| name == "FLOE_SHARD");
    if let Some(glob) = files.iter().find(is_shared) {
        return Err(node
            .mistake("shards share a directory, so each glob in `files` must hold `$FLOE_SHARD` itself")
            .help(format!("keep each shard's results apart, as in `files: 'shard$FLOE_SHARD/{glob}'`")));
    }
    Ok(Results { format, files })
}

fn metrics(stage: &Fields) -> Read<Vec<Metric>> {
    let metric = |(key, node): &(Key, Node)| {
        let fields = node.fields("a metric", &["match", "tolerance", "better"])?;
        let pattern = fields.required("match")?;
        let help = "put the number in parentheses, as in 'grind time: (\\S+)'";
        match regex::bytes::RegexBuilder::new(pattern.text()?).unicode(false).build() {
            Ok(regex) if regex.captures_len() > 1 => {}
            _ => return Err(pattern.mistake("expected a regular expression with a group").help(help)),
        }
        Ok(Metric {
            name: key.name.clone(),
            pattern: pattern.string()?,
            tolerance: fields.optional("tolerance", tolerance)?.unwrap_or(Tolerance::Fraction(0.1)),
            better: fields.optional("better", |node| node.word("direction"))?,
        })
    };
    stage.map("metrics")?.iter().map(metric).collect()
}

fn tolerance(node: &Node) -> Read<Tolerance> {
    let text = node.text()?;
    match text.trim_end_matches('%').trim().parse::<f64>() {
        Ok(percent) if percent.is_finite() && percent >= 0.0 && text.ends_with('%') => {
            Ok(Tolerance::Fraction(percent / 100.0))
        }
        Ok(amount) if amount.is_finite() && amount >= 0.0 => Ok(Tolerance::Absolute(amount)),
        _ => Err(node
            .mistake(format!("`{text}` is not a tolerance"))
            .help("write 10% for a share, or 0.5 for an amount")),
    }
}

pub fn rules(list: &Node, check: RuleCheck) -> Read<Vec<Rule>> {
    let keys = [
        "id",
        "match",
        "outcome",
        "rank",
        "kinds",
        "passing",
        "once",
        "unless",
        "before",
        "after",
        "also",
        "above",
        "below",
        "furthest",
        "needs",
        "set",
        "instead",
        "covers",
        "contradicts",
        "revocable",
        "summary",
        "signature",
        "hint",
        "examples",
    ];
    if list.items().len() > MAX_RULES {
        return Err(list.mistake(format!("a matrix may have at most {MAX_RULES} rules")));
    }
    let rule = |(number, node): (usize, &Node)| {
        let fields = node.fields("a rule", &keys)?;
        fields.required("match")?;
        let outcome = fields.required("outcome")?;
        if outcome.word::<Outcome>("outcome")? == Outcome::NotRun {
            return Err(outcome
                .mistake("a stage that printed a line did run")
                .help("use `infra` for a failure that is not the code's"));
        }
        let mut rule: Rule =
            serde_json::from_value(json(node, "")?).map_err(|error| node.mistake(format!("not a rule: {error}")))?;
        if rule.id.is_empty() {
            rule.id = format!("matrix.{number}");
        }
        check(&rule).map_err(|problem| node.mistake(problem))?;
        Ok(rule)
    };
    (1..).zip(list.items()).map(rule).collect()
}

/// A rule has the form of the built-in ones, so it is read by the same code.
fn json(node: &Node, key: &str) -> Read<serde_json::Value> {
    Ok(match &*node.value {
        Value::Empty => serde_json::Value::Null,
        Value::Text(_) if ["passing", "once", "revocable"].contains(&key) => node.flag()?.into(),
        Value::Text(_) if ["before", "after", "exit", "findings"].contains(&key) => node.number(0..=255)?.into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(|item| json(item, "")).collect::<Read<_>>()?,
        Value::Map(entries) => {
            let entry = |(key, node): &(Key, Node)| Ok((key.name.clone(), json(node, &key.name)?));
            serde_json::Value::Object(entries.iter().map(entry).collect::<Read<_>>()?)
        }
    })
}
