//! Synthetic logs that each end in an ICE, and what ripgrep is asked to find in them.

const CRASH: &str = "\nflux.f90:3:1: internal compiler error: in expand_mult, at expmed.cc:3585\n";

pub type Writer = fn(usize) -> String;

pub const ALL: [(&str, Writer); 11] = [
    ("a build and a run", |bytes| filled(bytes, ordinary)),
    ("non-ASCII warnings", |bytes| {
        filled(bytes, |n| format!("größe.f90:{n}:9: Warnung: Variable ‘π_{n}’ wird nicht verwendet — 変数\n"))
    }),
    ("in colour", |bytes| filled(bytes, |n| format!("\x1b[32m{}\x1b[0m", ordinary(n)))),
    ("one line", |bytes| filled(bytes, |n| ordinary(n).replace('\n', " "))),
    ("only errors", |bytes| filled(bytes, |n| format!("src/m_{}.c:{n}:9: error: 'v{n}' undeclared\n", n % 97))),
    ("only near misses", |bytes| {
        filled(bytes, |n| format!("step {n}: no NaNs detected, 0 tests failed, L2 error = 1e-9\n"))
    }),
    ("varied near misses", |bytes| filled(bytes, near_miss)),
    ("near misses that never repeat", |bytes| {
        filled(bytes, |n| format!("step {n}: no NaNs detected in {}, L2 error = 1e-9\n", word(n)))
    }),
    ("near misses of one width", |bytes| {
        filled(bytes, |n| format!("{} tests passed, 0 tests failed out of {}\n", n * 37 % 1000, n * 91 % 1000))
    }),
    ("hard-wrapped near misses", |bytes| {
        filled(bytes, |n| {
            let line = format!("{} {}", near_miss(n).trim_end(), ordinary(n).replace('\n', " "));
            line.as_bytes().chunks(80).map(|row| format!("{}\n", String::from_utf8_lossy(row))).collect()
        })
    }),
    ("near misses that need context", |bytes| filled(bytes, |n| format!(" Error: step {n} was rejected\n"))),
];

pub const PATTERNS: [&str; 24] = [
    "(?:internal compiler|INTERNAL COMPILER) (?:error|ERROR)",
    "ftn-[0-9]+ [a-z]+: (?:ERROR|INTERNAL|LIMIT)",
    ":[0-9]+:[0-9]+: (?:fatal )?error",
    "^(?:Fatal )?Error:",
    "Assertion `.+' failed",
    "Running pass '.+' on",
    "LLVM ERROR|Stack dump",
    "undefined (?:reference|(?:hidden )?symbol)",
    "(?:nvlink|ptxas|lld) *:? (?:error|fatal)",
    "NVFORTRAN-[SF]-|error #[0-9]+",
    "CMake Error|configure: error",
    r"\*\*\* .+ Error [0-9]+",
    r"[= ]-?(?:NaN|nan)\b",
    "Segmentation fault|Bus error|Illegal instruction|Aborted",
    "Memory access fault|HSA_STATUS_ERROR|hipError[A-Z]",
    "CRAY_ACC_ERROR|libomptarget",
    "MPI_Abort|MPI_ABORT|MPICH ERROR",
    "(?:srun|slurmstepd): error",
    "[Oo]ut [Oo]f [Mm]emory|oom.kill|bad_alloc",
    "No space left|quota exceeded|Stale file",
    "Lmod has detected|command not found",
    "Could not resolve|Connection (?:refused|timed out)",
    "forrtl: |Fortran runtime error|Traceback",
    "[1-9][0-9]* tests? failed|FAILED",
];

fn filled(bytes: usize, line: impl Fn(usize) -> String) -> String {
    let mut log = String::with_capacity(bytes + 1000);
    (0..).map(line).take_while(|line| (log.len() < bytes).then(|| log.push_str(line)).is_some()).for_each(drop);
    log + CRASH
}

/// A different word for each number.
fn word(n: usize) -> String {
    n.to_string().bytes().map(|digit| char::from(digit - b'0' + b'p')).collect()
}

fn near_miss(n: usize) -> String {
    let (field, value) = (["density", "pressure", "salinity", "tke", "theta"][n % 5], (n as f64).sin());
    match n % 7 {
        0 => format!("Checking for NaN in {field} at t = {:.4}\n", n as f64 / 8000.0),
        1 => format!(" rank {}: NaNs found: 0\n", n % 4096),
        2 => format!("[{}] max error: {value:.3e} (tolerance 1.0e-3)\n", n % 512),
        3 => format!("No NaN values found in {field}\n"),
        4 => format!("WARNING: {field} solver failed to converge in {} iterations, retrying\n", n % 99),
        5 => format!("{} checks passed, 0 tests failed\n", n % 900),
        _ => format!("iter {n:8}  residual = {value:.6e}  Inf norm = {:.5}\n", value.abs()),
    }
}

fn ordinary(n: usize) -> String {
    let name = ["flux", "limiter", "halo", "eos", "probes"][n % 5];
    match n * 7 % 11 {
        0..3 => format!("[{:3}%] Building Fortran object src/CMakeFiles/solver.dir/{name}.F90.o\n", n % 100),
        3..5 => format!(
            "/opt/cray/pe/craype/default/bin/ftn -I/work/{n:x}/include -O2 -fopenmp -c src/{name}.F90 -o {name}.o\n"
        ),
        5..7 => format!(
            "ftn-6430 ftn: ACCEL {name}, File = {name}.F90, Line = {}\n  A loop was partitioned across the threadblocks.\n",
            n % 900
        ),
        _ => format!(" step {n:8}  t = {:.5e}  dt = 1.25e-04  cfl = 0.{:03}\n", n as f64 / 8000.0, n % 1000),
    }
}
