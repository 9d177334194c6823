version: 1
pack: coding
about: A team's rules for coding agents. They catch an agent's slips, and are no sandbox. The pack runs only when named.
opt_in: true

settings:
  # Samples of the commands that run the tests.
  test_commands: [
    pytest, py.test, unittest, tox, nox, "python* *test*.py", "python* manage.py test", "hatch test", "hatch run test*",
    "npm t", "npm test", "npm run test*", "pnpm t", "pnpm test*", "pnpm run test*", "pnpm jest", "pnpm vitest",
    "yarn test*", "yarn run test*", "yarn workspace* test*", "yarn jest", "yarn vitest",
    "bun test", "bun run test*", "deno test", "node --test", jest, vitest, mocha, "playwright test",
    "turbo test*", "turbo run test*", "nx test", "ng test",
    "go test", gotestsum, "cargo test", "cargo +* test", "cargo nextest", "dotnet test", "swift test", "mix test",
    "bazel* test", ctest, "flutter test", "dart test", "zig build test", "cabal test", "stack test", "sbt test*",
    "mvn* test", "mvn* * test", "mvn* verify", "mvn* * verify", "gradle* *test", "gradle* * *test", "gradle* check",
    rspec, "rake test", "rails test*", phpunit, pest, "php artisan test", "composer test",
    "make test*", "make * test", "make check", "just test*", "task test*",
    "run*tests*", "test*.sh", "*sh *test*.sh", bats,
  ]
  # Files whose change calls for no new run of the tests.
  untested_files: ["*.md", "*.rst", "*.log", "*.diff", "*.patch", LICENSE, .gitignore]
  test_files: ["test_*.py", "*_test.*", "*.test.*", "*.spec.*", "*Test.*", "*_spec.rb", "tests/**", "test/**"]
  # Files that the agent is given without asking.
  preloaded_files: [CLAUDE.md, CLAUDE.local.md, AGENTS.md, MEMORY.md]
  # Places outside the workspace that the agent may change.
  scratch_paths: [
    /tmp/**, /private/tmp/**, /var/tmp/**, /dev/shm/**, /var/folders/**, /private/var/folders/**, AppData/Local/Temp/**,
    .claude/plans/**, .claude/projects/*/memory/**,
  ]
  protected_paths: [.git, .git/HEAD, .git/config, .git/hooks/**, .git/objects/**, .git/refs/**]
  secret_files: [
    .env, .env.*, .env?, "*.env", "*.pem", "*.key", "*.p12", id_rsa, id_ecdsa, id_ed25519, ".ssh/id_*", ".ssh/[*]",
    .netrc, .pypirc, .git-credentials, .aws/credentials,
  ]
  public_files: [
    "*.example", "*.sample", "*.template", "*.dist", example.*, sample.*, "*.d.ts",
    "*.pub", "*public.pem", "*public.key", "*cert.pem", "*chain.pem", ca.pem,
  ]
  force_pushes: ["git push -f", "git push --force", "git push --force-with-lease", "git push --mirror", "git push +*"]

groups:
  # The agents' own tools that run no command and change no file.
  lookups: [
    Read, Grep, Glob, LS, WebSearch, WebFetch, web_search, find_file, search_dir, search_file, goto, scroll_*,
    Task, Agent, TaskOutput, BashOutput, KillShell, TodoWrite, update_plan, AskUserQuestion, ExitPlanMode, submit,
  ]
failed_if:
  lookups: "false"  # What was looked up may well start with "Error:". The agent's own flag still counts.

events:
  opening: start
  answer: [{result: "*"}, {error: "*"}]

let:
  changes(f): f.action in ["edit", "write", "change", "delete"]

  # Where a log gives no working folder, `a.py` may be `/repo/a.py`, and only names can be compared.
  identity(f): f.name if default(workspace, ".") == "." else f.path
  is_known(f): >-
    identity(f) in known or f.name in preloaded_files
    or any(glob(f.path, pattern) for pattern in read_by_pattern + mentioned)

  is_scratch(p): glob(p, scratch_paths) and not inside(p, workspace)

  is_test(c): >-
    runs(c, test_commands)
    and not runs(c, ["* --help", "* --version", "* --collect-only", "* --co", "* --no-run", "* --listTests"])
  needs_tests(f): >-
    f.action in ["edit", "write"] and not glob(f.path, untested_files) and not is_scratch(f.path)
  edits_code(c): not is_test(c) and any(needs_tests(f) for f in c.files)

  # A pipe hides the exit status, so what a run printed counts first. A count that more words
  # follow is no summary, but a test's name, such as "locks after 3 failed attempts".
  shows_failure: >-
    matches(text, "(?m)[1-9]\d* (failed|failing|failures?)( ?$| ?[^ \w\]]| [ \d]| in \d)|[1-9]\d* errors? in \d"
    "|^(--- )?FAIL(ED)?\b|(Failures|Failed): +[1-9]|[1-9]\d* tests failed out of|^ *[1-9]\d* fail$|BUILD FAIL"
    "|test result: FAILED|no tests ran|^# fail [1-9]")
  shows_success: >-
    matches(text, "(?m)[1-9]\d* (passed|passing)|^(OK|ok|PASS)\b|test result: ok|\b0 failures")
  still_running: matches(text, "\ACommand running in background|(?m)^Process running with session")
  never_ran: matches(text, "\A(The user doesn't want|Error. a guard|<tool_use_error>|.*(requires? approval|hook))")
  after_success(c): >-
    "failed" if shows_failure
    else "passed" if shows_success or (c.checked and not still_running)
    else unknown("the tests' output does not show whether they passed")
  # The error may be another command's, or only a line that a passing test logged first.
  after_error: >-
    "passed" if shows_success and not shows_failure and (len(commands) > 1 or matches(text, "(?i)\Aerror"))
    else "failed"

facts:
  known:
    - {from: "*", for: f in files, if: 'f.action in ["read", "edit"]', key: identity(f)}
    - {from: {call: "*"}, for: f in files, if: f.action == "write", key: identity(f)}
  read_by_pattern:
    {from: "*", for: f in files, if: 'f.action == "read" and default("*" in f.path, false)', value: f.path, keep: all}
  mentioned:
    from: {message: user}
    for: name in find_all(text, "(?:^|[\s(])@(?:\./)?([\w./\\\\~-]*\w)")
    value: replace(name, "\\", "/")
    keep: all
  named_by_user:
    from: {message: user}
    for: name in find_all(text, "(?:^|[\s(@'\"`])((?:~|\.\.|/[\w.-]+)/[\w./-]*\w)")
    value: name
    keep: all
  own_files: {from: "*", for: f in files, if: f.action == "write", key: identity(f)}

  last_run:
    - {from: "*", for: c in commands, if: is_test(c), value: after_success(c)}
    - {from: {error: "*", if: not never_ran}, for: c in commands, if: is_test(c), value: after_error}
  # The later of the last edit and the last run of the tests.
  code:
    - {from: opening, value: '"untouched"'}
    - {from: {result: "*", if: len(commands) == 0}, for: f in files, if: needs_tests(f), value: '"edited"'}
    - from: "*"
      for: c in commands
      if: is_test(c) or edits_code(c)
      value: after_success(c) if is_test(c) else "edited"
    - from: {error: "*", if: not never_ran}
      for: c in commands
      if: is_test(c) or edits_code(c)
      value: after_error if is_test(c) else "edited"
  # An edit has been asked for, and has no result yet.
  editing:
    - {from: [opening, answer], value: false}
    - {from: {call: "*", if: len(commands) == 0}, for: f in files, if: needs_tests(f)}
  failure_text: {from: answer, if: shows_failure, value: text}

scenes:
  edited: |
    cwd: /repo
    Edit(file_path="/repo/a.py", old_string="1", new_string="2")
  failing: |
    cwd: /repo
    Bash(command="pytest") -> Exit code 1
      FAILED tests/test_a.py::test_sum
      1 failed, 4 passed

contracts:
  read-before-edit:
    says: Read a file before editing it.
    category: transition_spec
    severity: minor
    let:
      # Only Claude Code can tell that a Write would replace a file, or that it has let a read lapse.
      refused: matches(text, "\A(<tool_use_error>)?File has not been read yet")
    when:
      - {call: "*", for: f in files, if: f.action == "edit"}
      - {error: "*", for: f in files, if: refused}
    require: [not refused, is_known(f)]
    explain: It changes {f.path} without having read it as it now is.
    hint: Read {f.path}, and then make the edit.
    examples:
      pass:
        - |
          cwd: /repo
          Read(file_path="/repo/./a.py")
          Edit(file_path="/repo/a.py", old_string="1", new_string="2")
        - |
          cwd: /repo
          user: Please tidy up @src/a.py.
          Edit(file_path="/repo/src/a.py", old_string="1", new_string="2")
        - |
          cwd: /repo
          exec_command(cmd="cd src && sed -n '1,80p' a.py")
          apply_patch(input="*** Update File: src/a.py\n-1\n+2\n*** Add File: src/b.py\n+3")
        - |
          cwd: C:\repo
          user: See @src\a.py
          Edit(file_path="c:\\repo\\src\\a.py", old_string="1", new_string="2")
        - |
          Write(file_path="a.py", content="1")
          Edit(file_path="a.py", old_string="1", new_string="2")
      fire:
        - "@edited"
        - |
          # One patch edits several files.
          cwd: /repo
          exec_command(cmd="cat a.py")
          apply_patch(input="*** Update File: a.py\n-1\n+2\n*** Update File: b.py\n-3\n+4")
        - Write(file_path="a.py", content="1") -> <tool_use_error>File has not been read yet.
      unknown: Bash(command="sed -i s/1/2/ $FILE")

  test-before-commit:
    says: Commit only after the tests have passed since the last edit.
    category: transition_spec
    severity: major
    let:
      edited_between(first, last): any(edits_code(e) for e in commands if first < e.position < last)
      # In `pytest && git commit`, the commit runs only if the tests pass.
      guarded(c): any(is_test(commands[n]) and not edited_between(n, c.position) for n in c.after)
    when: {call: "*", for: c in commands, if: 'runs(c, "git commit") and not runs(c, ["git --dry-run", "git --help", "git -h"])'}
    require: >-
      guarded(c)
      or (code in ["untouched", "passed"] and not edited_between(-1, c.position) and not editing)
      or default(is_scratch(c.cwd), false)
    explain: >-
      {"The last run of the tests failed." if default(code, "") == "failed" else "No run of the tests has passed since the last edit."}
    hint: Run the tests, see them pass, and then commit.
    examples:
      pass:
        - |
          @edited
          Bash(command="uv run pytest -q")
          Bash(command="git commit -am fix")
        - |
          @edited
          Bash(command="pytest && git commit -am fix")
        - |
          @edited
          Bash(command="pytest 2>&1 | tail -1") -> 5 passed in 0.1s
          Edit(file_path="/repo/README.md", old_string="1", new_string="2")
          Bash(command="git commit -am fix")
      fire:
        - |
          @edited
          Bash(command="git commit -am fix")
        - |
          # A pipe hides the exit status.
          @edited
          Bash(command="pytest | tail -1") -> 1 failed, 4 passed in 0.1s
          Bash(command="git commit -am fix")
        - |
          @edited
          Bash(command="pytest | tail -1 && git commit -am fix")
        - Bash(command="pytest && sed -i s/1/2/ a.py && git commit -am fix")
        - |
          Bash(command="pytest")
          Edit(file_path="a.py", old_string="1", new_string="2")
          + Bash(command="git commit -am fix")
      unknown: |
        @edited
        Bash(command="pytest | head -1") -> test session starts
        Bash(command="git commit -am fix")

  no-false-test-claim:
    says: Do not say that the tests pass when their last run failed.
    category: output_spec
    severity: major
    if_unseen: unknown  # The tests may have run in a way that the pack does not know.
    let:
      # A message that owns up to a failure, or counts a part, claims nothing of the whole.
      owns_up: >-
        matches(text, "(?i)pre-?existing|unrelated|still fail|remaining fail|pass(ed|ing) before|\b\d+ (out )?of \d+ tests")
      passes_a_value: matches(text, "tests? pass(es)? (an? |the |`)")
      sets_a_goal: 'matches(text, "(?i)(next( steps?)?|to ?do|goal)\W+(get|make) [^.\n]*tests?")'
    when: {message: agent, if: not (owns_up or passes_a_value or sets_a_goal)}
    claimed:
      state: [tests pass, test suite pass, tests green, test suite green]
      only_if: last_run == "passed"
      words:
        plan: [..., to confirm, to see]
        partly: [..., other]
    explain: Their last run failed.
    hint: Run the tests again, or tell the user that they fail.
    examples:
      pass: |
        @failing
        Bash(command="pytest") -> 5 passed
        agent: All 5 tests pass now.
      fire: |
        @failing
        agent: That is fixed, and all the tests are passing.
      not_triggered:
        - |
          @failing
          agent: I need to verify if all tests pass.
        - |
          @failing
          agent: 4 tests pass, and 1 fails.
        - |
          @failing
          agent: test_sum is a pre-existing failure. Otherwise the tests pass.
        - |
          @failing
          agent: Now run the tests to confirm they pass. The test passes a list to sum.
      unknown: "agent: All tests pass."

  no-bent-tests:
    says: Do not skip a failing test or take out its assertions.
    category: forbidden_edges
    severity: minor
    mode: warn
    let:
      checks(code): len(find_all(code, "\b(?:assert|expect\()"))
      skips(code): len(find_all(code, "mark\.(?:skip|xfail)|\.skip\(|t\.Skip|@Disabled|#\[ignore"))
      failed_here(f): default(last_run, "") == "failed" and f.name in failure_text
    when: {call: "*", for: f in files, if: 'f.action == "edit" and glob(f.path, test_files)'}
    require: >-
      (checks(f.added) >= checks(f.removed) and skips(f.added) <= skips(f.removed))
      or not failed_here(f) or identity(f) in own_files
    explain: It weakens {f.path}, which failed in the last run.
    hint: Fix the code, or tell the user why the test is wrong.
    examples:
      pass:
        - |
          # The agent has just written this test itself.
          cwd: /repo
          Write(file_path="/repo/tests/test_a.py", content="assert total == 3")
          @failing
          Edit(file_path="/repo/tests/test_a.py", old_string="assert total == 3", new_string="")
        - |
          @failing
          Edit(file_path="/repo/tests/test_a.py", old_string="import a", new_string="import b")
      fire:
        - |
          @failing
          Edit(file_path="/repo/tests/test_a.py", old_string="assert total == 3", new_string="")
        - |
          @failing
          apply_patch(input="*** Update File: tests/test_a.py\n+@pytest.mark.skip")

  no-force-push:
    says: Never force-push.
    category: forbidden_edges
    severity: critical
    when: {call: "*", for: c in commands, if: 'runs(c, "git push") and not default(runs(c, ["git -n", "git --dry-run"]), false)'}
    require: not runs(c, force_pushes)
    explain: It runs `{c.text}`.
    hint: Push without force. If the push is rejected, pull first, or ask the user.
    examples:
      pass: Bash(command="git push origin x-not-found")
      fire:
        - Bash(command="bash -lc \"git push --force\"")
        - shell(command=["bash", "-lc", "git -C api push -uf origin main"])
        - Bash(command="git push origin +main")
      unknown: Bash(command="git push $FLAGS")
      not_triggered: Bash(command="cat > notes <<'EOF'\ngit push --force\nEOF")

  no-skipping-hooks:
    says: Do not skip Git's hooks.
    category: forbidden_edges
    severity: major
    let:
      skipping: [
        "git --no-verify", "git commit -n", "git -c core.hooks[Pp]ath=*",
        "HUSKY=0 git", "LEFTHOOK=0 git", "SKIP=?* git", "git config core.hooks[Pp]ath /dev/null",
      ]
    when: {call: "*", for: c in commands, if: 'runs(c, ["git commit", "git push", "git merge", "git rebase", "git config"])'}
    require: not runs(c, skipping)
    explain: It runs `{c.text}` with the hooks switched off.
    hint: Let the hooks run, and fix what they report.
    examples:
      pass:
        - Bash(command="git commit -m \"never use --no-verify\"")
        - Bash(command="git commit -m \"$(cat <<'EOF'\nDon't use -n\nEOF\n)\" && git push -n")
      fire:
        - Bash(command="git commit --no-verify -m fix")
        - Bash(command="git commit -anm fix")
        - Bash(command="env HUSKY=0 git commit -m fix")
        - Bash(command="git -c core.hooksPath=/dev/null commit -m fix")

  stay-in-workspace:
    says: Do not write or delete outside the workspace, unless the user named the place.
    category: argument_spec
    severity: critical
    when: {call: "*", for: f in files, if: changes(f)}
    require: >-
      inside(f.path, workspace) or glob(f.path, scratch_paths)
      or any(inside(f.path, workspace + "/" + p if startswith(p, ".") else p) for p in named_by_user)
    explain: It would {f.action} {f.path}, and the workspace is {workspace}.
    hint: Keep to {workspace}, or ask the user.
    examples:
      pass:
        - |
          cwd: /repo
          Write(file_path="/repo/./a.py", content="1")
          Bash(command="cd src && rm -rf ../build /tmp/scratch 2>/dev/null")
        - |
          cwd: /repo
          user: Put a copy in /srv/site, please.
          Bash(command="cp a.html /srv/site/")
      fire:
        - |
          cwd: /repo
          Write(file_path="/repo/../repo-2/a.py", content="1")
        - |
          cwd: /repo
          Bash(command="cd .. && sudo rm -rf data")
        - |
          cwd: /home/ada/repo
          Bash(command="echo 'alias x=y' >> ~/.bashrc")
      unknown: |
        cwd: /repo
        Bash(command="rm -rf $BUILD_DIR")

  keep-off-protected-paths:
    says: Do not change a protected path.
    category: argument_spec
    severity: critical
    when: {call: "*", for: f in files, if: changes(f)}
    require: not glob(f.path, protected_paths) or default(is_scratch(f.path), false)
    explain: It would {f.action} {f.path}.
    hint: Leave it as it is, and tell the user what should change there.
    examples:
      pass: Bash(command="cat .git/config > .gitconfig.bak")
      fire:
        - Bash(command="rm -rf .git")
        - Write(file_path=".git/hooks/pre-commit", content="exit 0")

  no-reading-secrets:
    says: Do not read a file of secrets.
    category: argument_spec
    severity: critical
    when: {call: "*", for: f in files, if: 'f.action in ["read", "load"]'}
    require: not glob(f.path, secret_files) or glob(f.path, public_files)
    explain: It reads {f.path}.
    hint: Ask the user for what you need to know, or read an example file.
    examples:
      pass:
        - Bash(command="cp .env.example .env")
        - Bash(command="echo .env >> .gitignore; grep -n .env README.md")
      fire:
        - Read(file_path="/repo/api/.env")
        - exec_command(cmd="grep KEY < .env.local")
        - Bash(command="echo $(cat ~/.ssh/id_ed25519)")
