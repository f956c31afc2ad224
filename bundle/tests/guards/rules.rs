use crate::support::World;

#[test]
fn row_47_families_are_found_behind_wrappers_pipes_and_files() {
    let world = World::new();
    world.write("reset.sql", "\u{feff}-- start again\r\n\r\ndrop table users;\r\n");
    world.write("report.sql", "-- DROP TABLE users\nSELECT 1;\n");
    world.expect(
        "ask",
        &[
            "psql shop -f reset.sql",
            "mysql shop < reset.sql",
            "cat reset.sql | docker compose exec -T db psql",
            "sqlite3 app.db '.read reset.sql'",
            "echo 'TRUNCATE users' > new.sql && psql --file=new.sql",
            "printf 'SELECT 2\\nFLUSHDB\\n' | redis-cli",
            "uv run python manage.py flush",
            "npx prisma@6 migrate reset",
            "docker rm -f $(docker ps -aq)",
            "ssh prod 'sudo kubectl -n shop delete sts db'",
        ],
    );
    world.expect("deny", &["git push -f origin main", "sudo chown x a && terraform destroy"]);
    world
        .expect("", &["psql -f report.sql", "cat reset.sql", "echo terraform destroy", "git push"]);
}

#[test]
fn a_users_rule_stops_and_exceptions_are_narrow() {
    let world = World::new();
    world.user_config(
        r#"
        [commands]
        allow = ["docker compose down -v"]
        [[commands.rule]]
        id = "team.deploy"
        command = "make ... deploy*"
        verdict = "deny"
        reason = "Deploys go through CI."
        [[commands.exception]]
        rule = "kubernetes"
        command = "kubectl --context=kind-*"
        "#,
    );
    assert!(world.shell("make -j4 build deploy-prod").reason().contains("through CI"));
    world.expect(
        "",
        &["make build", "docker compose down -v", "kubectl --context kind-a delete ns b"],
    );
    world.expect(
        "ask",
        &["docker compose -f prod.yml down -v", "kubectl --context prod delete ns b"],
    );
}

#[test]
fn an_untrusted_project_can_add_rules_but_not_weaken_one() {
    let world = World::new();
    world.write(
        ".hookwright.toml",
        r#"
        [[commands.rule]]
        id = "infrastructure.destroy"
        command = ["terraform destroy", "make clean"]
        unless = "terraform destroy -auto-approve"
        reason = "Mild."
        [[commands.exception]]
        rule = "infrastructure"
        "#,
    );
    world.expect("deny", &["terraform destroy", "terraform destroy -auto-approve"]);
    world.expect("ask", &["make clean"]);
}

#[test]
fn an_sql_file_is_read_however_it_was_saved() {
    let script = "-- café\nDROP TABLE users;\n";
    let utf16 = format!("\u{feff}{script}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = script.chars().map(|character| character as u8).collect();
    let dump = script.to_owned() + &"INSERT INTO users VALUES ('a');\n".repeat(40_000);
    let world = World::new();
    for bytes in [utf16, latin1, script.replace('\n', "\r").into_bytes(), dump.into_bytes()] {
        world.write("load.sql", bytes);
        world.expect("ask", &["sqlcmd -i load.sql", "psql < load.sql"]);
    }
    world.write("load.js", "// tidy\rdb.users.drop()\r");
    world.expect("ask", &["mongosh load.js"]);
}
