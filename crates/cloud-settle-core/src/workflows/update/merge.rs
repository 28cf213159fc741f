//! Carrying an edit of the caller's type over to the JSON that the type was read from.

use serde_json::Value;

use super::fields::{are_objects, changed};
use super::pairing::{origins, sources};

/// Makes in `read` the changes that lead from `before` to `after`.
///
/// `before` is what the caller's type has kept of `read`, so whatever the type does not know is
/// left as it is, in the items of lists too.
pub fn keep_unknown(read: &Value, before: &Value, after: &Value) -> Value {
    match (read, before, after) {
        _ if before == after => read.clone(),
        _ if before == read => after.clone(),
        // A type may leave out an object in which it knows of no field.
        (Value::Object(fields), _, _) if are_objects(before, after) => {
            let mut fields = fields.clone();
            for name in changed(before, after) {
                match keep_unknown(&read[name], &before[name], &after[name]) {
                    Value::Null => fields.remove(name),
                    value => fields.insert(name.to_owned(), value),
                };
            }
            fields.into()
        }
        (Value::Array(read), Value::Array(before), Value::Array(after)) => {
            let (sources, origins) = (sources(read, before), origins(before, after));
            let merge = |(item, origin): (&Value, Option<usize>)| {
                let known =
                    origin.and_then(|at| Some((read.get((*sources.get(at)?)?)?, before.get(at)?)));
                known.map_or_else(
                    || item.clone(),
                    |(read, before)| keep_unknown(read, before, item),
                )
            };
            after.iter().zip(origins).map(merge).collect()
        }
        _ => after.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::keep_unknown;

    #[test]
    #[rustfmt::skip]
    fn an_item_keeps_its_own_unknown_fields_and_gets_no_others() {
        let read = json!([{"name": "a", "n": 1, "x": "A"}, {"name": "b", "n": 1, "x": "B"}]);
        let before = json!([{"name": "a", "n": 1}, {"name": "b", "n": 1}]);
        let cases = [
            (json!([{"name": "b", "n": 2}]), json!([{"name": "b", "n": 2, "x": "B"}])),
            (json!([{"name": "c", "n": 3}, {"name": "a", "n": 1}]), json!([{"name": "c", "n": 3}, read[0]])),
            (json!([{"name": "c", "n": 3}, {"name": "b", "n": 1}]), json!([{"name": "c", "n": 3}, read[1]])),
            (json!([{"name": "z", "n": 1}, {"name": "b", "n": 1}]), json!([{"name": "z", "n": 1, "x": "A"}, read[1]])),
        ];
        for (after, expected) in cases {
            assert_eq!(keep_unknown(&read, &before, &after), expected);
        }
    }

    #[test]
    #[rustfmt::skip]
    fn a_condition_stays_with_its_own_binding() {
        let plain = |members: &[&str]| json!({"role": "r", "members": members});
        let conditional = |members: &[&str]| json!({"role": "r", "members": members, "condition": 1});

        // A member is removed everywhere, and the binding that is left empty with it.
        let (read, before) = (json!([plain(&["a"]), conditional(&["a", "b"])]), json!([plain(&["a"]), plain(&["a", "b"])]));
        assert_eq!(keep_unknown(&read, &before, &json!([plain(&["b"])])), json!([conditional(&["b"])]));

        // The first of two that look the same is edited, and a third is added.
        let (read, before) = (json!([conditional(&["a"]), plain(&["a"])]), json!([plain(&["a"]), plain(&["a"])]));
        let after = json!([plain(&["a", "b"]), plain(&["a"]), plain(&["c"])]);
        assert_eq!(keep_unknown(&read, &before, &after), json!([conditional(&["a", "b"]), plain(&["a"]), plain(&["c"])]));
    }

    #[test]
    #[rustfmt::skip]
    fn an_item_without_a_name_is_known_by_its_rarest_value() {
        let rule = |port: u32, days: u32| json!({"if": {"protocol": "tcp", "port": port}, "days": days});
        let with_x = |mut rule: serde_json::Value| { rule["x"] = rule["if"]["port"].clone(); rule };
        let ports = || 0..2000;
        let read = ports().map(|it| with_x(rule(it, 1))).collect();
        // The type is a set in another order. The edit drops one item, and moves and changes the rest.
        let before = ports().rev().map(|it| rule(it, 1)).collect();
        let after = ports().skip(1).map(|it| rule(it, 2)).collect();
        let expected: serde_json::Value = ports().skip(1).map(|it| with_x(rule(it, 2))).collect();
        assert!(keep_unknown(&read, &before, &after) == expected);
    }

    #[test]
    #[rustfmt::skip]
    fn the_items_of_a_set_may_differ_only_in_a_list() {
        let plain = |member| json!({"role": "r", "members": [member]});
        let read = json!([{"role": "r", "members": ["b"], "condition": 1}, plain("a")]);
        assert_eq!(keep_unknown(&read, &json!([plain("a"), plain("b")]), &json!([plain("a")])), json!([plain("a")]));
        assert_eq!(keep_unknown(&read, &json!([plain("a"), plain("b")]), &json!([plain("b")])), json!([read[0]]));
    }

    #[test]
    fn the_items_of_a_set_may_differ_in_which_fields_they_have() {
        let (group, user) = (
            json!({"role": "r", "group": "g"}),
            json!({"role": "r", "user": "u"}),
        );
        let (domain, bare) = (json!({"role": "r", "domain": "d"}), json!({"role": "r"}));
        let (read, before) = (json!([group, domain, user]), json!([bare, user, group]));
        assert_eq!(
            keep_unknown(&read, &before, &json!([bare, group])),
            json!([domain, group])
        );
    }

    #[test]
    #[rustfmt::skip]
    fn content_counts_for_more_than_position() {
        let rule = |action: &str, class: &str, age: u32| json!({"action": {"type": action, "class": class}, "age": age});
        let under = |prefix: &str, mut rule: serde_json::Value| { rule["prefix"] = prefix.into(); rule };
        let (delete, cool) = (|age| rule("Delete", "", age), |age| rule("SetClass", "Cold", age));
        let before = json!([delete(7), cool(30)]);
        let read = json!([under("tmp", delete(7)), under("logs", cool(30))]);
        let (new, warm) = (rule("Abort", "None", 1), rule("SetClass", "Warm", 5));
        for (after, expected) in [
            (json!([cool(45), delete(60)]), json!([under("logs", cool(45)), under("tmp", delete(60))])),
            (json!([cool(45), new]), json!([under("logs", cool(45)), new])),
            (json!([warm, delete(7), cool(45)]), json!([warm, read[0], under("logs", cool(45))])),
            (json!([delete(30), cool(60)]), json!([under("tmp", delete(30)), under("logs", cool(60))])),
        ] {
            assert_eq!(keep_unknown(&read, &before, &after), expected);
        }
    }

    #[test]
    #[rustfmt::skip]
    fn what_the_type_leaves_out_or_has_no_word_for_is_kept() {
        let (read, after) = (json!({"properties": {"acl": "Deny"}}), json!({"properties": {"tls": 2}}));
        assert_eq!(keep_unknown(&read, &json!({}), &after), json!({"properties": {"acl": "Deny", "tls": 2}}));
        let (read, before) = (json!(["a", "new"]), json!(["a", "Unknown"]));
        assert_eq!(keep_unknown(&read, &before, &json!(["Unknown", "b", "c"])), json!(["new", "b", "c"]));
    }

    #[test]
    fn the_items_of_a_set_are_matched_by_content() {
        let read = json!([{"name": "b", "x": "B"}, {"name": "a", "x": "A"}]);
        let (before, after) = (
            json!([{"name": "a"}, {"name": "b"}]),
            json!([{"name": "a"}]),
        );
        assert_eq!(keep_unknown(&read, &before, &after), json!([read[1]]));
    }
}
