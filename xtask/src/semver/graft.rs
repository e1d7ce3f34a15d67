//! Makes the items of a crate's siblings its own, in rustdoc JSON.
//!
//! Of another crate's item, the JSON holds only an id and a path. cargo-semver-checks does not look
//! further, so it neither compares a re-exported item nor finds one that has moved. Here each item
//! of a sibling is copied in, under the id by which the crate already knows it. Those that the crate
//! does not re-export have no public path, and so are not compared.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::Api;

/// The JSON of the crate `name`, with the items of those in `api` that it depends on.
pub(super) fn with_siblings(name: &str, api: &Api) -> Result<Value> {
    let own = api.get(name).with_context(|| format!("the crate `{name}` is gone"))?;
    let mut whole = own.clone();
    for dependency in table(own, "external_crates")?.values() {
        if let Some(sibling) = dependency["name"].as_str().and_then(|name| api.get(name)) {
            graft(&mut whole, sibling)?;
        }
    }
    Ok(whole)
}

fn graft(whole: &mut Value, sibling: &Value) -> Result<()> {
    // Both crates know an item by its kind and the path at which it is defined.
    let key = |summary: &Value| format!("{} {}", summary["kind"], summary["path"]);
    let mut known = HashMap::new();
    for (id, summary) in table(whole, "paths")? {
        known.insert(key(summary), id.parse::<u64>()?);
    }
    // No crate has this many items, so the ids above the next multiple are free.
    const STRIDE: u64 = 1 << 24;
    let last = known.values().max().context("it has no paths")?;
    let offset = (last / STRIDE + 1) * STRIDE;
    let new_id = |id| {
        summary(sibling, id).and_then(|it| known.get(&key(it)).copied()).unwrap_or(id + offset)
    };

    for name in ["index", "paths"] {
        for (id, entry) in table(sibling, name)? {
            let id = new_id(id.parse()?).to_string();
            // Crate 0 is the sibling, whose entry replaces a mere mention, and is then `whole`'s own.
            if entry["crate_id"] == 0 || whole[name].get(&id).is_none() {
                let mut entry = entry.clone();
                for field in ["id", "inner", "links"] {
                    entry.get_mut(field).into_iter().for_each(|it| renumber(it, &new_id));
                }
                whole[name][id] = entry;
            }
        }
    }
    Ok(())
}

/// The kind and the path of an item, if it has a path.
fn summary(json: &Value, id: u64) -> Option<&Value> {
    let item = &json["index"][id.to_string()];
    if item["inner"].get("proc_macro").is_none() {
        return json["paths"].get(id.to_string());
    }
    // rustdoc lists the path of a procedural macro under another id.
    let mut summaries = json["paths"].as_object()?.values();
    summaries
        .find(|it| it["crate_id"] == 0 && it["kind"] != "module" && it["path"][1] == item["name"])
}

/// Replaces every number, since in these fields each is an id.
fn renumber(value: &mut Value, new_id: &impl Fn(u64) -> u64) {
    match value {
        Value::Array(values) => values.iter_mut().for_each(|it| renumber(it, new_id)),
        Value::Object(fields) => fields.values_mut().for_each(|it| renumber(it, new_id)),
        _ => value.as_u64().into_iter().for_each(|id| *value = new_id(id).into()),
    }
}

fn table<'a>(json: &'a Value, name: &str) -> Result<&'a Map<String, Value>> {
    json[name].as_object().with_context(|| format!("rustdoc's JSON has no `{name}`"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_reexport_leads_to_the_siblings_item_through_any_number_of_crates() -> Result<()> {
        let format =
            |crate_id| json!({ "crate_id": crate_id, "kind": "enum", "path": ["types", "Format"] });
        let root = |name| json!({ "crate_id": 0, "kind": "module", "path": [name] });
        let user = |name, dependencies, id: u64| {
            json!({
                "external_crates": dependencies,
                "index": { "1": { "id": 1, "crate_id": 0, "inner": { "use": { "id": id } } } },
                "paths": { "0": root(name), id.to_string(): format(9) },
            })
        };
        let types = json!({
            "index": {
                "1": { "id": 1, "crate_id": 0, "name": "R8" },
                "2": { "id": 2, "crate_id": 0, "inner": { "enum": { "variants": [1] } } },
            },
            "paths": { "0": root("types"), "2": format(0) },
        });
        let api = Api::from([
            (
                "top".into(),
                user("top", json!({ "8": { "name": "types" }, "9": { "name": "sys" } }), 7),
            ),
            ("sys".into(), user("sys", json!({ "9": { "name": "types" } }), 5)),
            ("types".into(), types),
        ]);

        let whole = with_siblings("top", &api)?;
        let item = |id: &Value| &whole["index"][id.to_string()];
        let format = item(&whole["index"]["1"]["inner"]["use"]["id"]);
        assert_eq!(item(&format["inner"]["enum"]["variants"][0])["name"], "R8");
        assert_eq!(whole["paths"]["7"]["crate_id"], 0);
        assert_eq!(table(&whole, "index")?.len(), 4, "no item has taken another's id");
        assert!(with_siblings("removed", &api).is_err());
        Ok(())
    }

    #[test]
    fn a_procedural_macro_is_found_by_its_name() {
        let path = |kind| json!({ "crate_id": 0, "kind": kind, "path": ["macros", "kernel"] });
        let macros = json!({
            "index": { "1": { "name": "kernel", "inner": { "proc_macro": {} } } },
            "paths": { "2": path("module"), "3": path("proc_attribute") },
        });
        assert_eq!(summary(&macros, 1), Some(&path("proc_attribute")));
    }
}
