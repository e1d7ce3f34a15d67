//! The figures keep the hand-tuned wgpu peer apart from the plain one.

use serde_json::{Value, json};

use super::peer::{TUNED, TUNED_WORKLOADS};
use super::{chart, headlines, number, table};

/// The stored results, with a tuned peer in just these workloads, at these multiples of volten's time.
fn results(tuned: &[(&str, f64)]) -> Value {
    let mut results: Value =
        serde_json::from_str(include_str!("../../../benches/results.json")).unwrap();
    for workload in results["workloads"].as_array_mut().unwrap() {
        let multiple = tuned.iter().find(|it| workload["name"] == it.0).map(|it| it.1);
        let contenders = workload["contenders"].as_array_mut().unwrap();
        contenders.retain(|it| it["name"] != TUNED);
        let own = number(&contenders[0]["seconds"]);
        contenders.extend(multiple.map(|it| json!({ "name": TUNED, "seconds": own * it })));
    }
    results
}

fn with_every_tuned_peer() -> Value {
    results(&Vec::from_iter(TUNED_WORKLOADS.iter().copied().zip([2.0, 1.0, 0.25, 2.0, 1.0])))
}

#[test]
fn a_measured_peer_is_in_every_figure() {
    let results = with_every_tuned_peer();
    let table = table(&results).unwrap();
    assert_eq!(table.matches("<br>wgpu, tuned: ").count(), TUNED_WORKLOADS.len());
    let headlines = headlines::table(&results).unwrap();
    assert!(headlines.contains("by hand | 1.00× | 0.25×, for `branches` |"), "{headlines}");
    let chart = chart::draw(&results).unwrap();
    assert!(chart.split_once("Beside hand-tuned wgpu").unwrap().1.contains(">0.250×<"));
}

#[test]
fn the_tuned_peer_does_not_count_as_a_plain_one() {
    let slow = results(&Vec::from_iter(TUNED_WORKLOADS.iter().map(|&name| (name, 1000.0))));
    let fast = with_every_tuned_peer();
    let row = |results| {
        let table = headlines::table(results).unwrap();
        table.lines().find(|row| row.contains("would first write")).unwrap().to_owned()
    };
    assert_eq!(row(&slow), row(&fast));
    let [slow, fast] = [slow, fast].map(|it| chart::draw(&it).unwrap());
    let panel = slow.split_once("Beside plainly").unwrap().1.split_once("Beside hand").unwrap().0;
    assert!(fast.contains(panel));
}

#[test]
fn a_peer_that_only_some_workloads_have_is_an_error() {
    let results = results(&[("chain", 2.0)]);
    let error = headlines::table(&results).unwrap_err().to_string();
    assert_eq!(error, "`upload` was not measured beside wgpu, tuned by hand");
    assert!(chart::draw(&results).is_err());
}
