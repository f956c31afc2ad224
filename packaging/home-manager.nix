self:
{ config, lib, pkgs, ... }:
let
  cfg = config.programs.hookwright;
  toml = pkgs.formats.toml { };
  hostFlags = lib.concatMapStringsSep " " (host: "--host ${host}") cfg.hosts;

  # Activation runs without a login, so it has neither the user's PATH nor the variables that
  # move an agent's folder.
  folderVariables = lib.filterAttrs (
    name: _:
    lib.elem name [ "CLAUDE_CONFIG_DIR" "CODEX_HOME" "COPILOT_HOME" "GEMINI_CLI_HOME" "OPENCODE_CONFIG_DIR" "QWEN_HOME" ]
  ) config.home.sessionVariables;
  install = pkgs.writeShellScript "hookwright-install" ''
    export PATH="${config.home.path}/bin:$PATH:/run/current-system/sw/bin:/usr/local/bin:/usr/bin"
    export XDG_CONFIG_HOME=${lib.escapeShellArg config.xdg.configHome}
    export XDG_STATE_HOME=${lib.escapeShellArg config.xdg.stateHome}
    ${config.lib.shell.exportAll folderVariables}
    exec ${lib.getExe cfg.package} install ${hostFlags}
  '';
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
      type = lib.types.listOf (lib.types.enum [ "claude-code" "codex" "gemini" "copilot" "opencode" "qwen" "opencode" "qwen" ]);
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
      run ${install} || warnEcho "Hookwright's hooks are not all registered."
    '';
  };
}
