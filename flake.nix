{
  description = "Guards, memory and workflow rules for coding agents, and a conformance suite for hooks";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs =
    { self, nixpkgs }:
    let
      inherit (nixpkgs) lib;
      inherit ((lib.importTOML ./Cargo.toml).workspace.package) version;

      # From 26.11 on, nixpkgs refuses x86_64-darwin.
      systems = [ "x86_64-linux" "aarch64-linux" "aarch64-darwin" ];
      eachSystem = f: lib.genAttrs systems (system: f nixpkgs.legacyPackages.${system});

      build =
        pkgs: folder:
        let
          crate = (lib.importTOML (folder + "/Cargo.toml")).package;
          platform = if pkgs.stdenv.hostPlatform.isLinux then pkgs.pkgsStatic else pkgs;
        in
        platform.rustPlatform.buildRustPackage {
          pname = crate.name;
          inherit version;
          src = self;
          cargoLock.lockFile = ./Cargo.lock;
          cargoBuildFlags = [ "--package" crate.name ];
          # `checks` tries the built programs; `cargo test` belongs in the dev shell.
          doCheck = false;
          # Otherwise newer nixpkgs makes the SQLite crate look for a system library, not build its own.
          dontCargoUseSystemLibs = true;
          # nixpkgs overrides the profile's `strip`, and by itself removes only debug sections.
          stripAllList = [ "bin" ];
          # The store keeps no hard links, so here the plugins call the program on PATH.
          postInstall = "sh packaging/stage $out";
          meta = {
            inherit (crate) description;
            license = lib.licenses.mit;
            mainProgram = crate.name;
          };
        };

      programs = pkgs: {
        hookwright = build pkgs ./bundle;
        hookwright-conformance = build pkgs ./conformance;
      };

      image =
        pkgs:
        pkgs.dockerTools.buildLayeredImage {
          name = "hookwright";
          tag = version;
          config = {
            Entrypoint = [ (lib.getExe (programs pkgs).hookwright) ];
            User = "65532:65532";
          };
        };
    in
    {
      packages = eachSystem (
        pkgs:
        programs pkgs
        // { default = (programs pkgs).hookwright; }
        // lib.optionalAttrs pkgs.stdenv.hostPlatform.isLinux { image = image pkgs; }
      );

      apps = eachSystem (
        pkgs:
        let
          app = package: { type = "app"; program = lib.getExe package; };
        in
        {
          default = app (programs pkgs).hookwright;
          conformance = app (programs pkgs).hookwright-conformance;
        }
      );

      checks = eachSystem (pkgs: {
        install =
          pkgs.runCommand "hookwright-install"
            { nativeBuildInputs = builtins.attrValues (programs pkgs) ++ [ pkgs.git ]; }
            ''
              export HOME=$PWD
              hookwright install --host claude-code
              hookwright doctor
              hookwright-conformance check --host claude-code --event PreToolUse -- \
                hookwright hook --host claude-code
              touch $out
            '';
      });

      devShells = eachSystem (pkgs: {
        default = pkgs.mkShell {
          packages = with pkgs; [ cargo rustc clippy rustfmt git nodejs actionlint cargo-deny deadnix shellcheck statix ];
        };
      });

      overlays.default = final: _: programs final;

      homeModules.default = import ./packaging/home-manager.nix self;
    };
}
