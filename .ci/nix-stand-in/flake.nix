{
  description = "Test double for nixpkgs, for a machine that cannot fetch it: builds with the machine's cargo";

  outputs =
    _:
    let
      genAttrs = names: f: builtins.listToAttrs (map (name: { inherit name; value = f name; }) names);

      pkgsFor =
        system:
        let
          run =
            name: tools: script:
            derivation {
              inherit name system;
              builder = "/bin/sh";
              args = [ "-ec" script ];
              PATH = builtins.concatStringsSep ":" (map (tool: "${tool}/bin") tools ++ [ (builtins.getEnv "STAND_IN_PATH") ]);
            };
          unbuilt = name: run name [ ] "exit 1";

          # No `...` in the arguments: one that this double would ignore is an error.
          rustPlatform.buildRustPackage =
            { pname, version, src, cargoLock, cargoBuildFlags, doCheck, dontCargoUseSystemLibs, stripAllList, postInstall, meta }:
            assert !doCheck && dontCargoUseSystemLibs && stripAllList == [ "bin" ];
            run "${pname}-${version}" [ ] ''
              . ${builtins.getEnv "STAND_IN_ENV"}
              cp -R ${src} source && chmod -R u+w source && cd source
              cmp ${cargoLock.lockFile} Cargo.lock
              target=$(uname -m)-unknown-linux-musl
              cargo build --offline --locked --release --target $target ${toString cargoBuildFlags}
              install -D target/$target/release/${pname} $out/bin/${pname}
              ${postInstall}
            ''
            // { inherit meta; };
        in
        genAttrs [ "cargo" "rustc" "clippy" "rustfmt" "git" "nodejs" "actionlint" "cargo-deny" "deadnix" "shellcheck" "statix" ] (name: "/missing/${name}")
        // {
          inherit rustPlatform;
          pkgsStatic = { inherit rustPlatform; };
          stdenv.hostPlatform.isLinux = builtins.match ".*-linux" system != null;
          runCommand = name: { nativeBuildInputs }: run name nativeBuildInputs;
          mkShell = { packages }: builtins.deepSeq packages (unbuilt "shell");
          dockerTools.buildLayeredImage = { name, tag, config }: builtins.deepSeq config (unbuilt "${name}-${tag}");
        };
    in
    {
      lib = {
        inherit genAttrs;
        importTOML = file: builtins.fromTOML (builtins.readFile file);
        optionalAttrs = wanted: attrs: if wanted then attrs else { };
        getExe = package: "${package}/bin/${package.meta.mainProgram}";
        licenses.mit = "MIT";
      };
      legacyPackages = genAttrs [ "x86_64-linux" "aarch64-linux" "aarch64-darwin" ] pkgsFor;
    };
}
