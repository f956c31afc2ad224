use std::collections::BTreeSet;
use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::builtin::{Entry, RULES};
use super::*;

fn with_examples(entry: &Entry) -> Rule {
    let owned = |examples: &[&str]| examples.iter().map(|example| (*example).to_owned()).collect();
    Rule { stops: owned(entry.stops), passes: owned(entry.passes), ..entry.rule() }
}

fn reason_for(command: &str, stdin: Option<&str>) -> Option<String> {
    let piped = stdin.map_or(String::new(), |text| format!(" <<'END'\n{text}\nEND"));
    let stops = judge(&example_effects(&format!("{command}{piped}")), &Settings::default());
    stops.into_iter().next().map(|stop| format!("{} ({})", stop.fact, stop.rule))
}

#[test]
fn every_rule_stops_its_examples_and_no_rule_stops_what_one_offers_or_passes() {
    let mut faults = Vec::new();
    for rule in RULES.iter().map(with_examples) {
        assert!(!rule.stops.is_empty() && !rule.passes.is_empty(), "{} lacks examples", rule.id);
        assert!(!rule.instead.is_empty(), "{} offers nothing", rule.id);
        faults.extend(wrong_examples(&rule));
        let offered = rule.instead.split('`').skip(1).step_by(2);
        let passes = rule.passes.iter().map(String::as_str).chain(offered);
        faults.extend(passes.filter_map(|example| reason_for(example, None)));
        faults.extend(
            rule.stops.iter().filter(|example| reason_for(example, None).is_none()).cloned(),
        );
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn every_rule_has_an_id_of_its_own() {
    let ids: BTreeSet<String> = RULES.iter().map(|entry| entry.rule().id).collect();
    assert_eq!(ids.len(), RULES.len());
}

#[test]
fn sql_is_judged_by_what_takes_effect() {
    let stopped = [
        "/* tidy */ drop\n table users",
        "\\set ON_ERROR_STOP on\nDROP TABLE users",
        "SELECT 'it''s'; DELETE FROM users -- WHERE id = 1",
        "BEGIN; DELETE FROM a WHERE id = 1; ROLLBACK; TRUNCATE b",
        "WITH gone AS (DELETE FROM users RETURNING id) SELECT 1 FROM gone WHERE id = 1",
        "UPDATE users SET plan = (SELECT id FROM plans WHERE name = 'free')",
        "DELETE FROM users WHERE id = 4 OR (1 = 1)",
        "EXPLAIN (ANALYZE) DELETE FROM users",
        "DO $$ BEGIN DELETE FROM users; END $$",
        "CREATE TABLE IF NOT EXISTS users (id int); DROP TABLE users",
        "CREATE TABLE t (id int); DROP TABLE t, users",
        "USE shop\r\nGO\r\nDROP TABLE users\r\nGO",
        "IF OBJECT_ID('users') IS NOT NULL DROP TABLE users",
    ];
    let passed = [
        "INSERT INTO log VALUES ('a; DROP TABLE users'), ($q$; DROP TABLE users$q$)",
        "BEGIN; DELETE FROM users; SELECT count(*) FROM users; ROLLBACK;",
        "CREATE TEMP TABLE t AS SELECT 1; UPDATE t SET a = 1; DROP TABLE IF EXISTS t",
        "DELETE FROM users WHERE 1 = 1 AND id = 4",
        "WITH a AS (SELECT 1 FROM b FOR UPDATE) INSERT INTO c SELECT 1 ON CONFLICT DO UPDATE SET d = 1",
        "CREATE FUNCTION f() RETURNS void AS $$ BEGIN SELECT 1; DELETE FROM a; END $$ LANGUAGE plpgsql",
        "CREATE TRIGGER t AFTER DELETE ON a BEGIN SELECT 1; DELETE FROM b; END;",
        "GRANT TRUNCATE, DELETE ON users TO app",
    ];
    for script in stopped {
        assert!(reason_for("psql shop", Some(script)).is_some(), "{script}");
    }
    for script in passed {
        assert_eq!(reason_for("psql shop", Some(script)), None, "{script}");
    }
}

#[test]
fn the_reference_lists_every_rule() {
    let mut page = include_str!("../../rules/syntax.md").to_owned();
    for family in RULES.chunk_by(|one, next| one.title == next.title) {
        writeln!(page, "\n## {}", family[0].title).unwrap();
        for rule in family.iter().map(with_examples) {
            let tests = if rule.spares_tests { " A test database passes." } else { "" };
            writeln!(
                page,
                "\n### `{}` ({})\n\n{} {}{tests}\n\n```text",
                rule.id, rule.verdict, rule.reason, rule.instead
            )
            .unwrap();
            for (label, patterns) in
                [("matches", &rule.command), ("with", &rule.with), ("unless", &rule.unless)]
            {
                for pattern in patterns.iter() {
                    writeln!(page, "{label:8}{}", pattern.0).unwrap();
                }
            }
            writeln!(page, "stops   {}\npasses  {}\n```", rule.stops[0], rule.passes[0]).unwrap();
        }
    }
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/reference/rules.md");
    if std::env::var_os("BLESS").is_some() {
        hookwright_base::files::replace(file.as_ref(), &page).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == page, "{file} is stale; rerun with BLESS=1");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_script_hides_a_drop_before_it_or_causes_a_panic(
        noise in r#"(DELETE|WHERE|WITH|DO|\$\$|--|/\*|[ ;()'"\\.=é1]){0,30}"#,
    ) {
        let script = format!("DROP TABLE a; {noise}");
        prop_assert!(reason_for("psql", Some(&script)).is_some());
        let script = format!("db.a.drop(); {noise}");
        prop_assert!(reason_for("mongosh", Some(&script)).is_some());
    }
}
