//! The ready matrices, on real compilers.

use crate::support::*;
use serde_json::Value;

fn bugs(matrix: &str, status: i32) -> Vec<String> {
    let report = Project::new().json(&format!("run {REPOSITORY}/matrices/{matrix}.yaml"), status);
    let line =
        |bug: &Value| format!("{} where {}", bug["outcome"].as_str().unwrap(), bug["blame"].as_str().unwrap_or("?"));
    report["bugs"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_demo_knows_its_ice_and_its_silent_nan() {
    needs!("gcc");
    assert_eq!(
        bugs("demo", 0),
        [
            "compile-ice where case = ice_array_reduction and gpu = acc",
            "runtime-nan where case = nan_fastmath and math = fast"
        ]
    );
}

#[test]
fn gcc_offload_shows_three_real_bugs() {
    needs!(
        "gfortran-11",
        "gfortran-12",
        "x86_64-linux-gnu-accel-amdgcn-amdhsa-gcc-11",
        "x86_64-linux-gnu-accel-amdgcn-amdhsa-gcc-12"
    );
    let expected = [
        "device-link-crash where case = dev_int128 and gcc = 11",
        "compile-ice where case = ice_class_pointer and gcc = 12 and gpu = acc",
        "runtime-nan where case = nan_reduction and gcc = 11 and gpu = mp",
    ];
    assert_eq!(bugs("gcc-offload", 1), expected);
}

#[test]
fn a_device_link_crashes_on_llvm_16_and_passes_on_19() {
    needs!("clang-16", "ld.lld-16", "clang-19", "ld.lld-19");
    assert_eq!(bugs("llvm-amdgpu", 1), ["device-link-crash where case = dev_div128 and llvm = 16"]);
}

#[test]
fn the_frontier_matrices_fit_the_ready_pools() {
    let mut project = Project::new();
    project.set("PROJECT", "abc123");
    project.set("USER", "me");
    for (matrix, agents) in [("frontier-mfc", "frontier"), ("frontier-canary", "frontier"), ("frontier-canary", "lumi")]
    {
        let plan = project
            .json(&format!("plan {REPOSITORY}/matrices/{matrix}.yaml --agents {REPOSITORY}/agents/{agents}.yaml"), 0);
        assert!(plan["node_hours"]["at_most"].as_f64().unwrap() > 0.0);
    }
}
