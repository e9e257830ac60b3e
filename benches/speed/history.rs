//! A state with a long history: two real sweeps, and copies of the first for the nights before.

use crate::support::*;

/// `cases` times ten cells. In the last night, a fifth of them regress in one way, and a few in another.
pub fn nights(cases: usize, nights: usize) -> Project {
    let project = Project::with(&format!(
        "axes: {{case: {:?}, cce: [17.0.1, 18.0.1, 19.0.0, 20.0.2, 21.0.2], gpu: [acc, mp]}}
confirm: 0
stages:
  - name: test
    metrics: {{grind: {{match: 'grind: (.+)', tolerance: 10%}}}}
    run: |
      echo grind: $case
      if [[ -e $HERE/ice && $cce = 21.* ]]; then cat $HERE/ice; exit 1; fi
      if [[ -e $HERE/ice && $case = *1 && $gpu = mp ]]; then echo x = NaN; fi",
        Vec::from_iter(0..cases)
    ));
    project.floe("run m.yaml").exits(0);
    project.await_no("floe");
    let copy = |table: &str, changes: &str| {
        format!(
            "CREATE TEMP TABLE copy AS SELECT {table}.*, night FROM nights CROSS JOIN {table};
             UPDATE copy SET {changes}; ALTER TABLE copy DROP COLUMN night;
             INSERT INTO {table} SELECT * FROM copy; DROP TABLE copy;"
        )
    };
    let (offset, last) = (format!("(night - 1) * {}", cases * 10), nights - 1);
    let script = [
        format!(
            "CREATE TEMP TABLE nights AS WITH RECURSIVE n(night) AS (SELECT 2 UNION ALL SELECT night + 1 FROM n WHERE night < {last}) SELECT * FROM n;"
        ),
        copy("sweeps", "id = night"),
        copy("inputs", "sweep = night"),
        copy("events", "id = night, sweep = night"),
        copy("cells", "sweep = night"),
        copy("jobs", &format!("id = id + {offset}, sweep = night")),
        copy("transcripts", &format!("job = job + {offset}")),
    ];
    rusqlite::Connection::open(project.path("state/floe.db")).unwrap().execute_batch(&script.concat()).unwrap();
    project.write("ice", &ice("expand_mult"));
    project.floe("run m.yaml").exits(1);
    project
}
