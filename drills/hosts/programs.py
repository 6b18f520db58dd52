"""The real hosts: where they come from, and how each is pointed at the mock and kept quiet."""

import json
import shutil
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from drills import UnavailableError
from drills.hosts.mock_model import Call, Json
from drills.hosts.namespace import ROOT

CACHE = ROOT / ".cache" / "hosts"
VERSIONS = {
    "@anthropic-ai/claude-code": "2.1.358",
    "@github/copilot": "1.0.102",
    "@google/gemini-cli": "0.72.0",
    "@openai/codex": "0.177.3",
}


def fetch() -> None:
    """Install the pinned hosts into the cache, without running any script of theirs."""
    stamp, wanted = CACHE / "installed", json.dumps({"private": True, "dependencies": VERSIONS})
    if not (shutil.which("npm") and shutil.which("node")):
        raise UnavailableError("The drill needs Node.js 20 or later, with npm.")
    if not (stamp.exists() and stamp.read_text() == wanted):
        write(CACHE / "package.json", wanted)
        quiet = "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"
        subprocess.run(["npm", "install", "--ignore-scripts", *quiet], cwd=CACHE, check=True)
        stamp.write_text(wanted)


def write(file: Path, content: str | Json) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))


def _program(pattern: str) -> str:
    return str(next((CACHE / "node_modules").glob(pattern)))


class Program(ABC):
    name: str
    """Its name in `doxa install`."""
    install_options: tuple[str, ...] = ()
    instructions: str
    """A file that it loads by itself."""

    def __init__(self, home: Path, model: str) -> None:
        self.home, self.model = home, model

    @abstractmethod
    def set_up(self, trusted: list[Path]) -> dict[str, str]:
        """Write its settings, and return its variables."""

    def trust_hooks(self, folder: Path, environment: dict[str, str]) -> None:  # noqa: B027
        """What its user must do once after `doxa install`."""

    @abstractmethod
    def command(self, prompt: str) -> list[str]: ...

    @abstractmethod
    def learn(self, text: str) -> Call: ...

    @abstractmethod
    def create(self, file: Path) -> Call: ...

    def delegate(self, task: str) -> Call | None:
        return None

    def offers_learn(self, request: Json) -> bool:
        """Outright, and not behind a search for tools."""
        name = self.learn("").tool
        tools = [tool for tool in request["tools"] if not tool.get("defer_loading")]
        return f'"name": "{name}"' in json.dumps(tools)


class ClaudeCode(Program):
    name, instructions = "claude-code", "CLAUDE.md"

    def set_up(self, trusted: list[Path]) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": self.model,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
            "ENABLE_TOOL_SEARCH": "true",  # as it is with Anthropic's own address
        }

    def command(self, prompt: str) -> list[str]:
        allowed = "--permission-mode", "default", "--allowedTools", "Write,Agent,mcp__doxa"
        return [_program("@anthropic-ai/claude-code-*/claude"), "-p", prompt, *allowed]

    def learn(self, text: str) -> Call:
        return Call("mcp__doxa__learn", {"text": text})

    def create(self, file: Path) -> Call:
        return Call("Write", {"file_path": str(file), "content": "x"})

    def delegate(self, task: str) -> Call:
        kind = {"subagent_type": "general-purpose", "run_in_background": False}
        return Call("Agent", {"description": "Look", "prompt": task, **kind})


class Codex(Program):
    name, instructions = "codex", "AGENTS.md"

    def set_up(self, trusted: list[Path]) -> dict[str, str]:
        lines = [
            'model = "gpt-5.5"',
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "feedback.enabled = false",
            'otel = {exporter = "none", metrics_exporter = "none"}',
            "features = {plugins = false, apps = false}",
            "[model_providers.mock]",
            'name = "mock"',
            f'base_url = "{self.model}/v1"',
            'wire_api = "responses"',
            'env_key = "MOCK_KEY"',
            "request_max_retries = 0",
            "stream_max_retries = 0",
            f'[projects.{json.dumps(str(trusted[0]))}]\ntrust_level = "trusted"\n',
        ]
        write(self.home / ".codex" / "config.toml", "\n".join(lines))
        return {"MOCK_KEY": "dummy"}

    def trust_hooks(self, folder: Path, environment: dict[str, str]) -> None:
        """As /hooks does: list them, and record each one's hash."""
        command, pipe = [_program(".bin/codex"), "app-server"], subprocess.PIPE
        calls = {
            "initialize": {"clientInfo": {"name": "drill", "version": "0"}},
            "hooks/list": {"cwds": [str(folder)]},
        }
        with subprocess.Popen(
            command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        ) as server:
            assert server.stdin
            assert server.stdout
            for method, given in calls.items():
                call = {"id": method, "method": method, "params": given}
                server.stdin.write(f"{json.dumps(call)}\n".encode())
                server.stdin.flush()
                reply = next(r for r in map(json.loads, server.stdout) if r.get("id") == method)
            server.stdin.close()
            server.wait(30)
        [listed] = reply["result"]["data"]
        assert not listed["warnings"], listed["warnings"]
        with (self.home / ".codex" / "config.toml").open("a") as config:
            for hook in listed["hooks"]:
                config.write(f"\n[hooks.state.{json.dumps(hook['key'])}]\n")
                config.write(f"trusted_hash = {json.dumps(hook['currentHash'])}\n")

    def command(self, prompt: str) -> list[str]:
        return [_program(".bin/codex"), "exec", "--sandbox", "workspace-write", prompt]

    def learn(self, text: str) -> Call:
        return Call("learn", {"text": text}, "mcp__doxa")

    def create(self, file: Path) -> Call:
        patch = f"*** Begin Patch\n*** Add File: {file}\n+x\n*** End Patch"
        return Call("apply_patch", {"input": patch})


class CopilotCli(Program):
    name, instructions = "copilot", ".github/copilot-instructions.md"

    def set_up(self, trusted: list[Path]) -> dict[str, str]:
        write(self.home / ".copilot" / "config.json", {"trustedFolders": list(map(str, trusted))})
        return {
            "COPILOT_OFFLINE": "true",  # which also switches its telemetry off
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.model,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }

    def command(self, prompt: str) -> list[str]:
        allowed = "--allow-tool", "doxa", "--allow-tool", "write"
        return [_program("@github/copilot-*/copilot"), "-p", prompt, *allowed]

    def learn(self, text: str) -> Call:
        return Call("doxa-learn", {"text": text})

    def create(self, file: Path) -> Call:
        return Call("create", {"path": str(file), "file_text": "x"})

    def delegate(self, task: str) -> Call:
        kind = {"agent_type": "explore", "name": "look", "mode": "sync"}
        return Call("task", {"description": "Look", "prompt": task, **kind})


class GeminiCli(Program):
    name, instructions = "gemini", "GEMINI.md"
    install_options = ("--trust",)

    def set_up(self, trusted: list[Path]) -> dict[str, str]:
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        write(self.home / ".gemini" / "settings.json", settings)
        rules = dict.fromkeys(map(str, trusted), "TRUST_FOLDER")
        write(self.home / ".gemini" / "trustedFolders.json", rules)
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model}

    def command(self, prompt: str) -> list[str]:
        options = "--model", "gemini-2.5-flash", "--approval-mode", "auto_edit"
        return [_program(".bin/gemini"), *options, "-p", prompt]

    def learn(self, text: str) -> Call:
        return Call("mcp_doxa_learn", {"text": text})

    def create(self, file: Path) -> Call:
        return Call("write_file", {"file_path": str(file), "content": "x"})


PROGRAMS = Codex, GeminiCli, ClaudeCode, CopilotCli
