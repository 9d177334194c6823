"""The four coding agents: how each is started, and how its model calls its tools."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import ClassVar

ROOT = Path(__file__).resolve().parents[2]
MODULES = ROOT / ".venv-clients/node_modules"
URL, KEY = "http://127.0.0.1:8099", "made-up-key"


class Client:
    """A project with a local remote, and an empty home, for one session."""

    def __init__(self, folder):
        self.folder, self.home, self.project = folder, folder / "home", folder / "the shop"
        self.home.mkdir()
        self.project.mkdir()
        tools = [Path(sys.executable).parent, Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
        self.env = {"HOME": str(self.home), "PATH": os.pathsep.join(map(str, tools))}
        self.env |= {"PYTHONPATH": str(ROOT), **self.variables}

    def save(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def sh(self, line):
        options = {"cwd": self.project, "env": self.env, "text": True}
        return subprocess.check_output(line, shell=True, **options).strip()

    def run(self, script, *commands):
        """Run the client where there is only loopback. Gives the last request to the model."""
        job = {"script": script, "commands": commands or [self.command("Do the work.")]}
        job |= {"cwd": str(self.project), "env": self.env, "timeout": 150}
        (path := self.folder / "job.json").write_text(json.dumps(job))
        isolated = [shutil.which("unshare"), "--net", "--map-root-user"]
        up = ["/bin/sh", "-c", '"$0" link set lo up && exec "$@"', shutil.which("ip")]
        model = [sys.executable, ROOT / "tests/clients/scripted_model.py", path]
        subprocess.run([*isolated, *up, *model], env={}, check=True)
        return (self.folder / "requests.jsonl").read_text().splitlines()[-1]


class ClaudeCode(Client):
    name, logs = "claude-code", ".claude/projects"
    variables: ClassVar = {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }

    def command(self, prompt):
        (program,) = MODULES.glob("@anthropic-ai/claude-code-*/claude")
        allowed = ["--allowedTools", "Bash,Read,Edit,Write,Monitor"]
        return [str(program), "-p", prompt, "--permission-mode", "acceptEdits", *allowed]

    def shell(self, line):
        return "Bash", {"command": line}

    def read(self, name):
        return "Read", {"file_path": str(self.project / name)}

    def edit(self, name, old, new):
        return "Edit", {"file_path": str(self.project / name), "old_string": old, "new_string": new}


class Codex(Client):
    name, logs = "codex", ".codex/sessions"
    variables: ClassVar = {"SCRIPTED_KEY": KEY}

    def command(self, prompt):
        self.save(
            self.home / ".codex/config.toml",
            f"""
            model_provider = "scripted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{URL}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            [projects."{self.project}"]
            trust_level = "trusted"
            """,
        )
        options = ["-s", "danger-full-access", "--dangerously-bypass-hook-trust"]
        return [str(MODULES / ".bin/codex"), "exec", *options, prompt]

    def shell(self, line):
        return "exec", f"text(await tools.exec_command({json.dumps({'cmd': line})}))"

    def read(self, name):
        return self.shell(f"cat {name}")

    def edit(self, name, old, new):
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch"
        return "exec", f"text(await tools.apply_patch({json.dumps(patch)}))"


class Gemini(Client):
    name, logs = "gemini", ".gemini/tmp"
    variables: ClassVar = {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY}

    def command(self, prompt):
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        settings["privacy"] = {"usageStatisticsEnabled": False}
        self.save(self.home / ".gemini/settings.json", json.dumps(settings))
        trusted = {str(self.project): "TRUST_FOLDER"}
        self.save(self.home / ".gemini/trustedFolders.json", json.dumps(trusted))
        return [str(MODULES / ".bin/gemini"), "-p", prompt, "--yolo", "-m", "gemini-2.5-pro"]

    def shell(self, line):
        return "run_shell_command", {"command": line}

    def read(self, name):
        return "read_file", {"file_path": name}

    def edit(self, name, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Change it."}
        return "replace", {"file_path": name, **change}


class Copilot(Client):
    name, logs = "copilot", ".copilot/session-state"
    variables: ClassVar = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": "scripted",
    }

    def command(self, prompt):
        trusted = {"trustedFolders": [str(self.project)]}
        self.save(self.home / ".copilot/config.json", json.dumps(trusted))
        options = ["--allow-all-tools", "--no-auto-update"]
        return [str(MODULES / ".bin/copilot"), "-p", prompt, *options]

    def shell(self, line):
        return "bash", {"command": line, "description": "A step"}

    def read(self, name):
        return "view", {"path": str(self.project / name)}

    def edit(self, name, old, new):
        return "edit", {"path": str(self.project / name), "old_str": old, "new_str": new}


CLIENTS = [ClaudeCode, Codex, Gemini, Copilot]
