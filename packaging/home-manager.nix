self:
{ config, lib, pkgs, ... }:
let
  cfg = config.programs.hookwright;
  toml = pkgs.formats.toml { };
  hostFlags = lib.concatMapStringsSep " " (host: "--host ${host}") cfg.hosts;
in
{
  options.programs.hookwright = {
    enable = lib.mkEnableOption "Hookwright";
    package = lib.mkOption {
      type = lib.types.package;
      inherit (self.packages.${pkgs.stdenv.hostPlatform.system}) default;
      description = "The Hookwright package.";
    };
    hosts = lib.mkOption {
      type = lib.types.listOf (lib.types.enum [ "claude-code" "codex" "gemini" "copilot" ]);
      default = [ ];
      description = "The agents to register the hooks with. By default, those that are found.";
    };
    settings = lib.mkOption {
      inherit (toml) type;
      default = { };
      description = "The user's config.toml.";
    };
  };

  config = lib.mkIf cfg.enable {
    home.packages = [ cfg.package ];
    xdg.configFile."hookwright/config.toml" = lib.mkIf (cfg.settings != { }) {
      source = toml.generate "hookwright-config.toml" cfg.settings;
    };
    # Settings that home-manager owns are read-only; install then prints what to add to them.
    home.activation.hookwright = lib.hm.dag.entryAfter [ "linkGeneration" ] ''
      run ${lib.getExe cfg.package} install ${hostFlags} || warnEcho "Hookwright's hooks are not all registered."
    '';
  };
}
