//! The project's own package manager, and its commit hooks.

use super::*;

const BOTH: &str = "[conventions]\npackage_manager = true\ncommit_hooks = true\n";

fn with_files(files: &[&str]) -> World {
    let world = World::configured(BOTH);
    for file in files {
        world.write(file, "{}");
    }
    world.commit();
    world
}

#[test]
fn only_changes_by_another_javascript_manager_are_refused() {
    let world = with_files(&["pnpm-lock.yaml", "web/package.json", "docs/package-lock.json"]);
    assert_has(
        world.shell("npm i left-pad").reason(),
        "uses pnpm, not npm. Run `pnpm add PACKAGE`",
    );
    assert_verdicts(
        &world,
        "deny",
        &[
            "npm ci",
            "yarn",
            "yarn --frozen-lockfile",
            "yarn workspace web add x",
            "bun add x",
            "cd web && npm --silent install -D x",
            "npm -w web uninstall x",
            "sh -c 'corepack yarn add x'",
            "pnpm -C docs add x",
        ],
    );
    assert_verdicts(
        &world,
        "",
        &[
            "pnpm add x",
            "npm view x version",
            "npm run update",
            "npm test",
            "npx tsc",
            "yarn -v",
            "yarn global add x",
            "npm i -g x",
            "npm install pnpm@10",
            "cd docs && npm ci",
            "npm --prefix docs ci",
            "cd /tmp && npm i x",
            "echo npm install",
            "pip install x",
            "docker exec web npm ci",
        ],
    );
}

#[test]
fn the_package_manager_field_outranks_a_stray_lock_file() {
    let world = with_files(&["package-lock.json"]);
    world.write("package.json", "\u{feff}{\r\n\"packageManager\": \"yarn@4.1.0\"\r\n}");
    assert_has(world.shell("npm install").reason(), "uses yarn");
    assert_verdicts(&world, "", &["yarn install"]);
}

#[test]
fn pip_is_refused_where_a_python_manager_keeps_the_lock() {
    let world = with_files(&["uv.lock", "old/poetry.lock"]);
    assert_verdicts(
        &world,
        "deny",
        &[
            "pip install requests",
            "pip3.12 -q install -r requirements.txt",
            "python3 -m pip install x",
            ".venv/bin/pip uninstall -y x",
            "poetry add x",
            "cd old && uv add x",
            "cd old && uv pip install x",
        ],
    );
    assert_verdicts(
        &world,
        "",
        &[
            "uv add x",
            "uv pip install -e .",
            "pip list",
            "pip install uv",
            "python3 -m pytest",
            "npm ci",
        ],
    );
}

#[test]
fn each_spelling_of_skipping_hooks_is_refused() {
    let world = with_files(&[".husky/pre-commit", ".git/hooks/pre-commit"]);
    assert_verdicts(
        &world,
        "deny",
        &[
            "git commit --no-verify -m x",
            "git commit -m x --no-verif",
            "git commit -n",
            "git commit -anm x",
            "git -C . commit -qn -m x",
            "git push --no-verify",
            "git merge --no-verify side",
            "git -c core.hooksPath=/dev/null commit -m x",
            "git -c CORE.HOOKSPATH= push",
            "git config core.hooksPath /dev/null",
            "git config --local --unset core.hooksPath",
            "git config set core.hooksPath ''",
            "git -c alias.ci='commit -n' ci",
            "bash -c 'git commit -n'",
            "pre-commit uninstall",
            "npx lefthook uninstall",
            "rm .git/hooks/pre-commit",
            "mv .husky .husky.off",
            "chmod -x .husky/pre-commit",
            "echo 'exit 0' > .git/hooks/pre-commit",
            "npm version patch --no-commit-hooks",
        ],
    );
}

#[test]
fn a_variable_that_switches_hooks_off_is_refused_for_git_alone() {
    let world = with_files(&[]);
    assert_verdicts(
        &world,
        "deny",
        &[
            "HUSKY=0 git commit -m x",
            "env HUSKY=0 git commit -m x",
            "export HUSKY=0; git add . && git commit -m x",
            "HUSKY=0 sh -c 'git push'",
            "LEFTHOOK=0 git commit",
            "SKIP=ruff,mypy git commit -m x",
            "SKIP_SIMPLE_GIT_HOOKS=1 git commit",
            "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/dev/null git commit",
        ],
    );
    assert_verdicts(
        &world,
        "",
        &[
            "HUSKY=0 npm ci && git commit -m x",
            "HUSKY=1 git commit -m x",
            "SKIP= git commit",
            "HUSKY=0 git status",
        ],
    );
}

#[test]
fn what_only_looks_like_skipping_passes() {
    let world = with_files(&[".husky/pre-commit"]);
    assert_verdicts(
        &world,
        "",
        &[
            "git commit -m 'never use --no-verify'",
            "git commit -m --no-verify",
            "git commit -am -n",
            "git commit -mnew",
            "git commit -uno -m x",
            "git commit --no-verify --verify",
            "git commit --amend --no-edit",
            "git push -n",
            "git log -n 3",
            "git merge -n side",
            "git merge --no-verify-signatures side",
            "git config core.hooksPath",
            "git config --get core.hooksPath",
            "git config core.hooksPath .husky",
            "chmod +x .husky/pre-commit",
            "chmod 755 .husky/pre-commit",
            "echo 'pnpm test' >> .husky/pre-commit",
            "grep -r -- --no-verify docs",
            "cd /tmp && git commit -n",
        ],
    );
}
