// Command hooks for OpenCode, which has none of its own. This file was written by Hookwright.
// Each command gets a JSON payload on stdin and answers as a hook of Claude Code does.

// prettier-ignore
const config = {
  "hooks": {
    "session.created": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "PATH=\"$HOME/.local/share/hookwright/bin:$PATH\" hookwright hook --host opencode --event session.created --scope plugin 2>/dev/null || echo '{\"systemMessage\":\"Hookwright is not installed, so its guards are off. Put hookwright on PATH.\"}'",
            "timeout": 600
          }
        ]
      }
    ],
    "chat.message": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "PATH=\"$HOME/.local/share/hookwright/bin:$PATH\" hookwright hook --host opencode --event chat.message --scope plugin 2>/dev/null || true",
            "timeout": 600
          }
        ]
      }
    ],
    "tool.execute.before": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "PATH=\"$HOME/.local/share/hookwright/bin:$PATH\" hookwright hook --host opencode --event tool.execute.before --scope plugin 2>/dev/null || true",
            "timeout": 600
          }
        ]
      }
    ],
    "tool.execute.after": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "PATH=\"$HOME/.local/share/hookwright/bin:$PATH\" hookwright hook --host opencode --event tool.execute.after --scope plugin 2>/dev/null || true",
            "timeout": 600
          }
        ]
      }
    ],
    "session.idle": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "PATH=\"$HOME/.local/share/hookwright/bin:$PATH\" hookwright hook --host opencode --event session.idle --scope plugin 2>/dev/null || true",
            "timeout": 600
          }
        ]
      }
    ],
    "experimental.session.compacting": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "PATH=\"$HOME/.local/share/hookwright/bin:$PATH\" hookwright hook --host opencode --event experimental.session.compacting --scope plugin 2>/dev/null || true",
            "timeout": 600
          }
        ]
      }
    ],
    "dispose": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "PATH=\"$HOME/.local/share/hookwright/bin:$PATH\" hookwright hook --host opencode --event dispose --scope plugin 2>/dev/null || true",
            "timeout": 10
          }
        ]
      }
    ],
    "permission.asked": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "PATH=\"$HOME/.local/share/hookwright/bin:$PATH\" hookwright hook --host opencode --event permission.asked --scope plugin 2>/dev/null || true",
            "timeout": 600
          }
        ]
      }
    ]
  }
};
// End of hooks.

import { spawn } from "node:child_process";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

const PLUGIN_ROOT = dirname(fileURLToPath(import.meta.url));
const MAX_CONTINUATIONS = 8;

function runCommand(entry, payload) {
  return new Promise((resolve) => {
    const env = { ...process.env, OPENCODE_PROJECT_DIR: payload.cwd, PLUGIN_ROOT };
    const child = spawn("/bin/sh", ["-c", entry.command], { cwd: payload.cwd, env, detached: true });
    const timer = setTimeout(() => {
      resolve({ failure: "it timed out" });
      try {
        process.kill(-child.pid, "SIGKILL");
      } catch {}
    }, 1000 * (entry.timeout || 60));
    const finish = (result) => {
      clearTimeout(timer);
      resolve(result);
    };
    let [stdout, stderr] = ["", ""];
    child.on("error", (error) => finish({ failure: error.message }));
    child.on("close", (code, signal) => finish(readAnswer(code ?? signal, stdout.trim(), stderr.trim())));
    child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  }).catch((error) => ({ failure: error.message }));
}

function readAnswer(status, stdout, stderr) {
  if (status === 2) return { refusal: stderr || "A hook refused this." };
  if (status !== 0) return { failure: `it ended with ${status}. ${stderr}` };
  if (!stdout.startsWith("{")) return {};
  try {
    const { decision, reason, systemMessage, hookSpecificOutput } = JSON.parse(stdout);
    const specific = hookSpecificOutput ?? {};
    // A plugin cannot ask the person, so an `ask` refuses.
    const refuses = decision === "block" || ["deny", "ask"].includes(specific.permissionDecision);
    return {
      refusal: refuses && (specific.permissionDecisionReason || reason || "A hook refused this."),
      context: specific.additionalContext,
      input: specific.updatedInput,
      output: specific.updatedToolOutput,
      notice: systemMessage,
    };
  } catch {
    return { failure: "its answer is not JSON" };
  }
}

function matches(matcher, tool) {
  try {
    return !matcher || matcher === "*" || !tool || new RegExp(`^(?:${matcher})$`).test(tool);
  } catch {
    return false;
  }
}

const joined = (texts) => texts.filter((text) => text && typeof text === "string").join("\n\n");
const textOf = (parts) => joined(parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text));

// A turn that goes on while `opencode run` exits does so in a second instance of the plugin.
const sessionsByFolder = new Map();

export const CommandHooks = async ({ client, directory }) => {
  if (!sessionsByFolder.has(directory)) sessionsByFolder.set(directory, new Map());
  const sessions = sessionsByFolder.get(directory);
  let mcpServers = [];

  function tellPerson(message) {
    if (process.argv.includes("run")) console.error(message);
    else client.tui.showToast({ body: { message, variant: "warning", duration: 15000 } }).catch(() => {});
  }

  async function sessionOf(id, info) {
    if (!sessions.has(id)) {
      const source = info ? "startup" : "resume";
      info ??= (await client.session.get({ path: { id } }).catch(() => ({}))).data;
      if (!sessions.has(id)) sessions.set(id, { id, parent: info?.parentID, source, held: new Map() });
    }
    return sessions.get(id);
  }

  // Runs an event's hooks and merges their answers. A subagent's events belong to the session above it.
  async function fire(event, session, fields) {
    let top = session;
    while (top.parent) top = await sessionOf(top.parent);
    const agent_id = session.parent && session.id;
    const payload = { hook_event_name: event, session_id: top.id, agent_id, cwd: directory, ...fields };
    const groups = (config.hooks?.[event] ?? []).filter((group) => matches(group.matcher, fields.tool_name));
    const entries = groups.flatMap((group) => group.hooks ?? []).filter((entry) => entry.type === "command");
    const answers = await Promise.all(entries.map(async (entry) => {
      const answer = await runCommand(entry, payload);
      const blocks = answer.failure && entry.onFailure === "block" && event === "tool.execute.before";
      return blocks ? { refusal: `A required hook failed: ${answer.failure}` } : answer;
    }));
    const notice = joined(answers.map((answer) => answer.notice));
    if (notice) tellPerson(notice);
    return {
      refusal: answers.find((answer) => answer.refusal)?.refusal,
      context: joined(answers.map((answer) => answer.context)),
      input: answers.findLast((answer) => answer.input instanceof Object)?.input,
      output: answers.findLast((answer) => typeof answer.output === "string")?.output,
    };
  }

  function toolFields({ tool, callID }, args) {
    const mcp_server_name = mcpServers.find((server) => tool.startsWith(`${server}_`));
    return { tool_name: tool, tool_input: args, tool_use_id: callID, mcp_server_name };
  }

  async function endTurn(session) {
    session.busy = false;
    session.held.clear();
    const fields = { stop_hook_active: session.continuations > 0, last_assistant_message: session.reply };
    session.judged = fire("session.idle", session, fields);
    const { refusal } = await session.judged;
    if (!refusal || session.parent || session.failed || session.continuations >= MAX_CONTINUATIONS) return;
    const round = ++session.continuations;
    session.continuing = true;
    const { agent, model } = session.prompt;
    const body = { agent, model, parts: [{ type: "text", text: refusal }] };
    const { data } = await client.session.prompt({ path: { id: session.id }, body });
    session.failed ||= !data || Boolean(data.info?.error);
    // An instance that is closing may not report the end of that turn.
    if (session.busy && session.continuations === round) await endTurn(session);
  }

  return {
    config: async ({ mcp }) => {
      const names = Object.keys(mcp ?? {}).map((name) => name.replace(/[^\w-]/g, "_"));
      mcpServers = names.sort((one, other) => other.length - one.length);
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = await sessionOf(sessionID);
      await session.judged;
      const { continuing } = session;
      Object.assign(session, { busy: true, failed: false, continuing: false, reply: undefined, prompt: message });
      if (continuing) return;
      session.continuations = 0;
      // OpenCode does not wait for its own start event, and has none for a resumed session.
      if (!session.parent && !session.start) session.start = await fire("session.created", session, { source: session.source });
      const { refusal, context } = await fire("chat.message", session, { prompt: textOf(parts) });
      if (refusal) {
        session.busy = false;
        tellPerson(refusal);
        throw new Error(refusal);
      }
      const text = joined([session.start?.context, context]);
      session.start &&= {};
      if (text) parts.push({ id: `prt_z${crypto.randomUUID()}`, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "tool.execute.before": async (call, { args }) => {
      const session = await sessionOf(call.sessionID);
      const { refusal, context, input } = await fire("tool.execute.before", session, toolFields(call, args));
      if (refusal) throw new Error(joined([refusal, context]));
      if (context) session.held.set(call.callID, context);
      if (input) {
        // OpenCode keeps the object that it passed in, so that one has to change.
        for (const key of Object.keys(args)) delete args[key];
        Object.assign(args, input);
      }
    },

    "tool.execute.after": async (call, result) => {
      if (!result) return;
      const session = await sessionOf(call.sessionID);
      const tool_response = result.content ? textOf(result.content) : result.output;
      const outcome = { tool_response, exit_code: result.metadata?.exit ?? undefined, is_error: result.isError };
      const { refusal, context, output } = await fire("tool.execute.after", session, { ...toolFields(call, call.args), ...outcome });
      const added = joined([session.held.get(call.callID), refusal, context]);
      session.held.delete(call.callID);
      if (!added && output === undefined) return;
      const text = joined([output ?? tool_response, added]);
      if (result.content) result.content = [{ type: "text", text }, ...result.content.filter((part) => part.type !== "text")];
      else result.output = text;
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      const session = await sessionOf(sessionID);
      if (!session.compacting) session.reply = text;
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      const session = await sessionOf(sessionID);
      session.compacting = true;
      await fire("experimental.session.compacting", session, { trigger: session.busy ? "auto" : "manual" });
    },

    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") await sessionOf(properties.info.id, properties.info);
      const session = sessions.get(properties?.sessionID);
      if (!session) return;
      if (type === "session.error") session.failed = true;
      if (type === "session.compacted" || type === "session.idle") session.compacting = false;
      if (type === "permission.asked") await fire(type, session, { permission: properties.permission, patterns: properties.patterns });
      if (type === "session.idle" && session.busy) session.ending = endTurn(session).catch(() => (session.continuing = false));
    },

    // `opencode run` waits for this, and for no event.
    dispose: async () => {
      for (const session of sessions.values()) {
        for (let awaited; awaited !== session.ending; ) await (awaited = session.ending);
        if (!session.start) continue;
        Object.assign(session, { start: undefined, source: "resume" });
        await fire("dispose", session, {});
      }
    },
  };
};
