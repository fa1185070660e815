name: cargo mutate
description: Mutation testing for Rust, as a pull-request check or a sharded nightly run

inputs:
  job:
    description: >-
      `check` gates a pull request and comments on it. `prepare` builds once for all the shards of a
      full run. `shard` runs one part of it.
      `merge` joins the shards, compares them with the last green run and the committed baseline,
      and updates an issue.
    default: check
  install:
    description: >-
      The shell command that installs cargo-mutate, run in the repository's root.
      Leave it empty if you give `archive`, or if an earlier step has installed it.
    default: ""
  archive:
    description: >-
      The URL of a release archive for the runner's system, which is used in place of `install`.
      It needs `sha256`.
    default: ""
  sha256:
    description: The SHA-256 checksum that `archive` must have, as 64 hexadecimal digits.
    default: ""
  working-directory:
    description: The Cargo workspace, relative to the repository's root.
    default: .
  args:
    description: More arguments for the command, split at white space. Quotes are not special.
    default: ""
  name:
    description: Keeps the artifacts, comment and issue of two workspaces in one repository apart.
    default: mutate
  since:
    description: >-
      For `check`, the branch that the change is to be merged into.
      If empty, the target of the pull request or of the merge queue.
    default: ""
  max-time:
    description: >-
      For all jobs but `merge`, how long to test, such as `45m`. Keep it below the job's
      `timeout-minutes`, so that a long run still reports and saves its cache.
    default: ""
  allow-loosening:
    description: For `check`, `true` lets new skips, exclusions and baseline entries through.
    default: "false"
  loosening-label:
    description: >-
      For `check`, a label that does the same as `allow-loosening` while the pull request has it.
      The job needs `pull-requests: read`.
    default: ""
  shard:
    description: For `shard`, K/N with K from 0.
    default: 0/1
  prepared:
    description: >-
      For `shard`, `true` starts from what this run's `prepare` job made, with the same `args`.
      All shards need the same value.
    default: "false"
  start-afresh:
    description: For `merge`, `true` compares with nothing, and so accepts today's survivors.
    default: "false"
  allow-namespaces:
    description: >-
      `true` lifts Ubuntu's restriction on user namespaces, with `sudo`, so that mutants are isolated
      and not only confined. It lasts until the machine restarts: use it on a throw-away runner.
    default: "false"

outputs:
  exit-code:
    description: The exit code of `cargo mutate`.
    value: ${{ steps.run.outputs.exit-code }}
  report-directory:
    description: The directory that holds report.json and report.html.
    value: ${{ steps.prepare.outputs.scratch }}/report

# Inputs reach the scripts only through the environment, so none is ever read as code.
runs:
  using: composite
  steps:
    - name: Install the toolchain
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        if command -v rustup >/dev/null; then
          rustup default >/dev/null 2>&1 || rustup default stable
          # The one that rust-toolchain.toml names, if there is such a file.
          rustup show active-toolchain || rustup toolchain install --no-self-update
        elif ! command -v cargo >/dev/null; then
          echo "::error::This runner has neither rustup nor cargo. Install one in an earlier step."
          exit 1
        fi

    - name: Prepare
      id: prepare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        JOB: ${{ inputs.job }}
        INSTALL: ${{ inputs.sha256 || inputs.install }}
        NAME: ${{ inputs.name }}
        SHARD: ${{ inputs.shard }}
      run: |
        case $JOB in
          check | merge) artifact=$NAME-report ;;
          prepare) artifact=$NAME-prepared ;;
          shard) artifact=$NAME-shard-${SHARD%/*} ;;
          *) echo "::error::The input 'job' must be check, prepare, shard or merge." && exit 1 ;;
        esac
        # The same path in every run, and another for each use of the action in one job.
        scratch=$RUNNER_TEMP/mutate-$(git hash-object --stdin <<<"$artifact $PWD")
        rm -rf "$scratch" && mkdir "$scratch"
        key=$({ rustc -vV; echo "$INSTALL"; } | git hash-object --stdin)
        {
          echo "scratch=$scratch"
          echo "workspace=$PWD"
          echo "artifact=$artifact"
          echo "key=$key"
          echo "any-builds=$NAME-$key-"
          echo "own-builds=$NAME-$key-$JOB-${SHARD/\//-of-}-"
        } >>"$GITHUB_OUTPUT"

    # `actions/cache` itself saves only when the job passes, and a failed gate is the usual case.
    - name: Restore the tool
      id: tool
      if: inputs.install != '' && inputs.archive == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/cargo-mutate
        key: cargo-mutate-${{ steps.prepare.outputs.key }}

    # A cache cannot be replaced, so each run saves under a new key and restores the latest. A new
    # pull request has none of its own, and starts from a nightly shard's.
    - name: Restore the builds and verdicts
      id: builds
      if: inputs.job != 'merge'
      uses: actions/cache/restore@v5
      with:
        path: |
          ~/.cargo/registry/index
          ~/.cargo/registry/cache
          ~/.cargo/git/db
          ${{ steps.prepare.outputs.workspace }}/target/mutate
        key: ${{ steps.prepare.outputs.own-builds }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          ${{ steps.prepare.outputs.own-builds }}
          ${{ steps.prepare.outputs.any-builds }}

    # Never from the cache, so that every job checks what it runs.
    - name: Fetch the archive
      if: inputs.archive != '' || inputs.sha256 != ''
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        ARCHIVE: ${{ inputs.archive }}
        SHA256: ${{ inputs.sha256 }}
      run: |
        if [[ -z $ARCHIVE || ! $SHA256 =~ ^[0-9a-fA-F]{64}$ ]]; then
          echo "::error::Give both 'archive' and 'sha256', which is 64 hexadecimal digits."
          exit 1
        fi
        curl --fail --silent --show-error --location --globoff --retry 3 --output cargo-mutate.tar.gz --url "$ARCHIVE"
        if command -v sha256sum >/dev/null; then hasher=(sha256sum); else hasher=(shasum -a 256); fi
        found=$("${hasher[@]}" <cargo-mutate.tar.gz | cut -c 1-64)
        if [ "$found" != "$(tr A-F a-f <<<"$SHA256")" ]; then
          echo "::error::The archive's checksum is $found, and not $SHA256. Nothing was installed."
          exit 1
        fi
        mkdir -p cargo-mutate/bin
        tar -xzf cargo-mutate.tar.gz --strip-components=1 -C cargo-mutate/bin

    - name: Install
      shell: bash
      env:
        INSTALL: ${{ inputs.archive == '' && inputs.install || '' }}
        CARGO_INSTALL_ROOT: ${{ runner.temp }}/cargo-mutate
      run: |
        export PATH=$CARGO_INSTALL_ROOT/bin:$PATH
        echo "$CARGO_INSTALL_ROOT/bin" >>"$GITHUB_PATH"
        bash -eo pipefail -c "$INSTALL"
        if ! cargo mutate --version; then
          echo "::error::cargo-mutate is not installed. Give the action an 'archive' for this system, or an 'install' command."
          exit 1
        fi

    - name: Save the tool
      if: inputs.install != '' && inputs.archive == '' && steps.tool.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/cargo-mutate
        key: ${{ steps.tool.outputs.cache-primary-key }}

    # A run that is started again keeps its first event, with the labels of that time.
    - name: Look for the label
      id: label
      if: inputs.job == 'check' && inputs.loosening-label != '' && github.event.pull_request
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        LABEL: ${{ inputs.loosening-label }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
      run: |
        if ! found=$(gh api "repos/$GITHUB_REPOSITORY/pulls/$PULL_REQUEST" --jq 'any(.labels[]; .name == env.LABEL)'); then
          echo "::warning::Could not read the pull request's labels, so no loosening is allowed."
          found=false
        fi
        echo "found=$found" >>"$GITHUB_OUTPUT"

    - name: Allow user namespaces
      if: inputs.allow-namespaces == 'true' && inputs.job != 'merge'
      shell: bash
      run: |
        key=kernel.apparmor_restrict_unprivileged_userns
        if [ "$(sysctl -n "$key" 2>/dev/null)" = 1 ] && ! sudo -n sysctl -w "$key=0"; then
          echo "::warning::Could not allow user namespaces, so mutants will only be confined."
        fi

    - name: Fetch what was prepared
      if: inputs.job == 'shard' && inputs.prepared == 'true'
      uses: actions/download-artifact@v7
      with:
        name: ${{ inputs.name }}-prepared
        path: ${{ steps.prepare.outputs.scratch }}/prepared

    - name: Fetch the shards
      if: inputs.job == 'merge'
      uses: actions/download-artifact@v7
      with:
        pattern: ${{ inputs.name }}-shard-*
        path: ${{ steps.prepare.outputs.scratch }}/shards

    # The job goes on without the report, which only makes its gate stricter.
    - name: Fetch the last green run's report
      if: inputs.job == 'merge' && inputs.start-afresh != 'true'
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        GH_REPO: ${{ github.repository }}
        ARTIFACT: ${{ steps.prepare.outputs.artifact }}
        SCRATCH: ${{ steps.prepare.outputs.scratch }}
      run: |
        # A pull request from a fork can have a branch of the same name.
        if ! run=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch "$GITHUB_REF_NAME" --status success \
          --limit 100 --json databaseId,event \
          --jq 'map(select(.event | startswith("pull_request") | not))[0].databaseId // empty'); then
          echo "::warning::Could not list the earlier runs. The job needs 'actions: read'."
        elif [ -z "$run" ]; then
          echo "::warning::There is no earlier green run. Either there never was one, or GitHub has deleted it."
        elif ! gh run download "$run" --name "$ARTIFACT" --dir "$SCRATCH/previous"; then
          echo "::warning::Could not download the report of run $run. It may have expired."
        fi

    - name: Test the mutants
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        JOB: ${{ inputs.job }}
        ARGS: ${{ inputs.args }}
        SINCE: ${{ inputs.since }}
        TARGET_BRANCH: ${{ github.base_ref || github.event.merge_group.base_ref }}
        MAX_TIME: ${{ inputs.max-time }}
        ALLOW_LOOSENING: ${{ steps.label.outputs.found == 'true' || inputs.allow-loosening }}
        SHARD: ${{ inputs.shard }}
        PREPARED: ${{ inputs.prepared }}
        START_AFRESH: ${{ inputs.start-afresh }}
        SCRATCH: ${{ steps.prepare.outputs.scratch }}
      run: |
        shopt -s nullglob
        case $JOB in
          check)
            command=(check --since="${SINCE:-origin/${TARGET_BRANCH#refs/heads/}}")
            if [ "$ALLOW_LOOSENING" = true ]; then command+=(--allow-loosening); fi
            ;;
          prepare) command=(prepare "$SCRATCH/prepared" --workspace) ;;
          shard)
            command=(run --workspace --shard="$SHARD")
            if [ "$PREPARED" = true ]; then command+=(--prepared "$SCRATCH/prepared"); fi
            ;;
          merge)
            # A lone artifact is unpacked with no directory of its own.
            command=(merge "$SCRATCH"/shards/*.json "$SCRATCH"/shards/*/report.json)
            if [ "$START_AFRESH" != true ]; then
              previous=$SCRATCH/previous/report.json
              if [ ! -f "$previous" ]; then
                # Lost history looks like a first night, so neither may excuse a survivor.
                previous=$SCRATCH/no-survivors.json
                echo '{"format": 1, "operators": [], "survivors": {}}' >"$previous"
              fi
              command+=(--baseline "$previous")
              accepted=.cargo/mutate-baseline.json
              if [ -f "$accepted" ]; then command+=(--baseline "$accepted"); fi
            fi
            ;;
        esac
        read -r -a args <<<"${ARGS//$'\n'/ }"
        if [ -n "$MAX_TIME" ] && [ "$JOB" != merge ] && [[ " ${args[*]}" != *" --max-time"* ]]; then
          command+=(--max-time="$MAX_TIME")
        fi
        if [ "$JOB" != prepare ]; then command+=(--out "$SCRATCH/report"); fi
        # A cached verdict holds only in the environment that gave it.
        export -n JOB ARGS SINCE TARGET_BRANCH MAX_TIME ALLOW_LOOSENING SHARD PREPARED START_AFRESH SCRATCH
        code=0
        cargo mutate "${command[@]}" "${args[@]}" || code=$?
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"

    - name: Upload what was prepared
      if: inputs.job == 'prepare' && steps.run.outputs.exit-code == '0'
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.prepare.outputs.scratch }}/prepared/*
        compression-level: 1
        retention-days: 3 # long enough to run a failed shard again
        overwrite: true

    - name: Upload the report
      if: inputs.job != 'prepare'
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.prepare.outputs.scratch }}/report/report.*
        if-no-files-found: ignore
        overwrite: true

    - name: Write the summary
      if: inputs.job == 'check' || inputs.job == 'merge'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        JOB: ${{ inputs.job }}
        CODE: ${{ steps.run.outputs.exit-code }}
        START_AFRESH: ${{ inputs.start-afresh }}
        ARTIFACT: ${{ steps.prepare.outputs.artifact }}
        SCRATCH: ${{ steps.prepare.outputs.scratch }}
      run: |
        summary() {
          if [ -f "$SCRATCH/report/report.json" ]; then
            cargo mutate report --format markdown "$@" "$SCRATCH/report/report.json"
          else
            echo "## ⚠️ Mutation testing · No answer"
          fi
          if [ "$CODE" != 0 ] && [ "$CODE" != 2 ]; then
            printf '\n%s\n' "The $JOB ended with exit code $CODE. The log says why."
          elif [ "$JOB" = merge ] && [ "$START_AFRESH" = true ]; then
            printf '\n%s\n' "This run started afresh. If it is green, the next one compares with it."
          elif [ "$JOB" = merge ]; then
            if [ ! -f "$SCRATCH/previous/report.json" ]; then
              printf '\n%s\n' "There is no previous report: no night was green yet, or its report is lost. So every survivor is new unless the committed baseline has it."
            fi
            if [ "$CODE" = 2 ]; then
              printf '\n%s\n' "To accept these survivors, commit a baseline that has them, or run this workflow by hand with \`start-afresh\`."
            fi
          fi
          printf '\n%s\n' "[This run]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID) of $GITHUB_SHA has the log, and the HTML report in \`$ARTIFACT\`."
        }
        summary --all >>"$GITHUB_STEP_SUMMARY"
        summary >"$SCRATCH/summary.md"

    - name: Post the summary
      if: inputs.job == 'merge' || (inputs.job == 'check' && github.event.pull_request)
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        JOB: ${{ inputs.job }}
        MARKER: <!-- cargo-mutate ${{ inputs.name }} -->
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        SCRATCH: ${{ steps.prepare.outputs.scratch }}
      run: |
        { echo "$MARKER"; cat "$SCRATCH/summary.md"; } >"$SCRATCH/body.md"
        issues=repos/$GITHUB_REPOSITORY/issues

        # Updates our item in the list $1 at the address that $2 begins, or adds one to the list.
        post() {
          local list=$1 item=$2 key=$3 ours
          shift 3
          ours=$(gh api --paginate "$list?per_page=100" --jq "
            .[] | select(.user.login == \"github-actions[bot]\" and (.body // \"\" | startswith(env.MARKER))) | .$key
          ") || return
          if [ -n "$ours" ]; then
            gh api --silent --method PATCH "$item/${ours%%$'\n'*}" --field body=@"$SCRATCH/body.md"
          else
            gh api --silent --method POST "$list" --field body=@"$SCRATCH/body.md" "$@"
          fi
        }

        if [ "$JOB" = merge ]; then
          post "$issues" "$issues" number --raw-field title="Mutation testing: the nightly report"
        elif ! post "$issues/$PULL_REQUEST/comments" "$issues/comments" id; then
          echo "::notice::Could not comment, as is usual for a fork's pull request. The job summary has the report."
        fi

    # No later run could read what the merge queue saved.
    - name: Save the builds and verdicts
      if: ${{ !cancelled() && steps.run.outputs.exit-code != '' && inputs.job != 'merge' && github.event_name != 'merge_group' }}
      uses: actions/cache/save@v5
      with:
        path: |
          ~/.cargo/registry/index
          ~/.cargo/registry/cache
          ~/.cargo/git/db
          ${{ steps.prepare.outputs.workspace }}/target/mutate
        key: ${{ steps.builds.outputs.cache-primary-key }}

    - name: Pass or fail
      shell: bash
      env:
        CODE: ${{ steps.run.outputs.exit-code }}
      run: exit "$CODE"
