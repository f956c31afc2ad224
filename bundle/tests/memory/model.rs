use predicates::str::contains;

use crate::chat::*;
use crate::server::Server;
use crate::support::World;
use crate::tiny_model;

const GROUPS: &[&[&str]] = &[&["car", "vehicle"], &["apple", "fruit"]];

/// By words alone the two tie, and the later wins.
fn two_purchases() -> World {
    let world = World::without_git();
    Chat::new(&world, "a").turn("Purchased a car", "ok");
    Chat::new(&world, "b").turn("Purchased an apple", "ok");
    world
}

fn best(world: &World, query: &str) -> String {
    texts(&search(world, query)).remove(0)
}

#[test]
fn a_model_of_either_layout_orders_results_by_meaning_until_it_is_removed() {
    for tensor in ["embeddings", "embeddings.word_embeddings.weight"] {
        let world = two_purchases();
        assert_eq!(best(&world, "purchased vehicle"), "Purchased an apple");
        tiny_model::write_as(&world.project.join("tiny"), GROUPS, tensor);
        world.output(&["memory", "model", "add", "tiny"]);
        assert_eq!(best(&world, "purchased vehicle"), "Purchased a car");
        Chat::new(&world, "c").turn("Purchased another car", "ok");
        assert_eq!(best(&world, "purchased fruit"), "Purchased an apple");
        world.output(&["memory", "model", "remove"]);
        assert_eq!(search(&world, "purchased vehicle")[0]["explanation"]["meaning"], 0.0);
    }
}

#[test]
fn a_name_is_fetched_from_the_hub_over_verified_tls() {
    let world = two_purchases();
    let folder = world.home.join("served");
    tiny_model::write(&folder, GROUPS);
    let hub =
        Server::start(move |request| match request.path.strip_prefix("/acme/tiny/resolve/main/") {
            Some(file) => (200, std::fs::read(folder.join(file)).unwrap()),
            None => (404, Vec::new()),
        });
    let authority = world.write("authority.pem", &hub.authority);
    let add = |name: &str, trusted: bool| {
        let mut add = world.cli(&["memory", "model", "add", name]);
        add.env("HF_ENDPOINT", &hub.url)
            .envs(trusted.then_some(("SSL_CERT_FILE", &authority)))
            .assert()
    };
    add("acme/tiny", false).code(1).stderr(contains("certificate"));
    add("acme/missing", true).code(1).stderr(contains("404"));
    add("../no-folder", true).code(1).stderr(contains("neither a folder nor a name"));
    add("acme/tiny", true).success();
    assert_eq!(best(&world, "purchased vehicle"), "Purchased a car");
}

#[test]
fn an_unusable_model_is_refused_and_the_one_in_use_stays() {
    let world = World::without_git();
    tiny_model::write(&world.project.join("good"), GROUPS);
    world.output(&["memory", "model", "add", "good"]);
    for (file, content, cause) in [
        ("tokenizer.json", r#"{"model":{"type":"Unigram","vocab":[]}}"#, "only WordPiece"),
        ("tokenizer.json", r#"{"model":{"vocab":{"far":9999}}}"#, "more pieces"),
        ("model.safetensors", "cut short", "cannot read"),
    ] {
        tiny_model::write(&world.project.join("bad"), GROUPS);
        world.write(format!("bad/{file}"), content);
        world.cli(&["memory", "model", "add", "bad"]).assert().code(1).stderr(contains(cause));
    }
    assert!(world.output(&["memory", "model", "show"]).starts_with("good, in "));
}

#[test]
#[ignore = "needs Hugging Face"]
fn the_real_model_knows_a_car_for_a_vehicle() {
    let world = two_purchases();
    let passed_on = ["HF_ENDPOINT", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "https_proxy"];
    let mut add = world.cli(&["memory", "model", "add", "sentence-transformers/all-MiniLM-L6-v2"]);
    add.envs(std::env::vars().filter(|(name, _)| passed_on.contains(&name.as_str())))
        .assert()
        .success();
    assert_eq!(best(&world, "purchased vehicle"), "Purchased a car");
    assert_eq!(best(&world, "purchased fruit"), "Purchased an apple");
}
