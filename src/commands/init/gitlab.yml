# Mutation testing: a check on merge requests, and a sharded run in scheduled pipelines.
#
# With a CI/CD variable MUTATE_TOKEN, a project access token with the `api` scope, the jobs also
# keep one comment on each merge request and one tracking issue up to date.

.mutate:
  image: rust:latest
  stage: test
  variables:
    # The tool comes from the URL in MUTATE_ARCHIVE if there is one, and else from the command.
    @INSTALL@
    MUTATE_DIRECTORY: @DIRECTORY@
    # GitLab caches and uploads only what is inside the project.
    SCRATCH: $CI_PROJECT_DIR/target/mutate-ci
    CARGO_HOME: $CI_PROJECT_DIR/target/mutate-ci/cargo
  cache:
    - &mutate-tool
      key: mutate-tool
      paths: [target/mutate-ci/cargo]
      when: always
    - &mutate-builds
      key: mutate-builds-$CI_JOB_NAME_SLUG # one for each shard
      paths: [$MUTATE_DIRECTORY/target/mutate]
      when: always
  before_script:
    - |
      mkdir -p "$SCRATCH/report" && echo '*' >"$SCRATCH/.gitignore"
      # The project's build scripts and tests have no use for the token.
      token=${MUTATE_TOKEN:-}
      unset MUTATE_TOKEN
      if [ -z "$MUTATE_ARCHIVE$MUTATE_SHA256" ]; then
        bash -eo pipefail -c "$MUTATE_INSTALL"
      elif [[ -z $MUTATE_ARCHIVE || ! $MUTATE_SHA256 =~ ^[0-9a-fA-F]{64}$ ]]; then
        echo "Set both MUTATE_ARCHIVE and MUTATE_SHA256, which is 64 hexadecimal digits."
        exit 1
      else
        curl --fail --silent --show-error --location --globoff --retry 3 --output "$SCRATCH/tool.tar.gz" --url "$MUTATE_ARCHIVE"
        found=$(sha256sum <"$SCRATCH/tool.tar.gz" | cut -c 1-64)
        if [ "$found" != "${MUTATE_SHA256,,}" ]; then
          echo "The archive's checksum is $found, and not $MUTATE_SHA256. Nothing was installed."
          exit 1
        fi
        mkdir -p "$SCRATCH/tool"
        tar -xzf "$SCRATCH/tool.tar.gz" --strip-components=1 -C "$SCRATCH/tool"
        # Unless PATH places it, cargo looks first in its own `bin`, where the cache may have an older tool.
        export PATH=$SCRATCH/tool:$PATH:$CARGO_HOME/bin
      fi
      cargo mutate --version || { echo "Set MUTATE_ARCHIVE to an archive for this system, or MUTATE_INSTALL to a command that installs cargo-mutate."; exit 1; }
      cd "./$MUTATE_DIRECTORY"
    - |
      marker='<!-- cargo-mutate -->'
      # Writes the report of a command that ended with exit code $1, then the remark $2.
      summarise() {
        echo "$marker"
        if [ -f "$SCRATCH/report/report.json" ]; then
          cargo mutate report --format gitlab "$SCRATCH/report/report.json" >"$SCRATCH/report/code-quality.json"
          cargo mutate report --format markdown "$SCRATCH/report/report.json"
        else
          echo "## ⚠️ Mutation testing · No answer"
        fi
        printf '\n%s\n' "${2:-}" "[This job]($CI_JOB_URL) ended with exit code $1, and has the HTML report."
      }
      api() {
        curl --fail --silent --show-error --header @<(echo "PRIVATE-TOKEN: $token") "$CI_API_V4_URL/$1" "${@:2}"
      }
      can_ask() {
        [ -n "$token" ] && { command -v jq >/dev/null || { apt-get update -qq && apt-get install -qq -y jq; }; }
      }
      # Puts the summary in the field $2 of our item in the list $1, whose items go by the key $3.
      post() {
        [ -n "$token" ] || return 0
        can_ask || return
        local list=projects/$CI_PROJECT_ID/$1 me ours="" items page=0
        me=$(api user | jq --exit-status .id) || return
        while [ -z "$ours" ]; do
          page=$((page + 1))
          items=$(api "$list?state=opened&per_page=100&page=$page") || return
          [ "$(jq length <<<"$items")" != 0 ] || break
          ours=$(jq --arg marker "$marker" --argjson me "$me" \
            "map(select(.author.id == \$me and (.$2 // \"\" | startswith(\$marker))))[0].$3 // empty" <<<"$items")
        done
        if [ -n "$ours" ]; then
          api "$list/$ours" --request PUT --data-urlencode "$2@$SCRATCH/report/summary.md"
        else
          api "$list" --data-urlencode "$2@$SCRATCH/report/summary.md" "${@:4}"
        fi >/dev/null
      }

mutate-check:
  extends: .mutate
  # It joins the kind of pipeline that the project's other jobs are in. A merge request that has a
  # merge-request pipeline shows that one, and not its branch's, as the one that has to pass.
  rules:
    - if: @CHECK_RULE@
  interruptible: true
  timeout: 1h # above --max-time, so that a long run still reports
  variables:
    GIT_DEPTH: "0" # the merge base must be there
  script:
    - |
      request=${CI_MERGE_REQUEST_IID:-} labels=${CI_MERGE_REQUEST_LABELS:-}
      since=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}
      if [ -z "$since" ]; then
        # A branch pipeline knows only the number of its merge request. The API has the rest.
        target=${MUTATE_TARGET_BRANCH:-$CI_DEFAULT_BRANCH}
        IFS=, read -r -a open <<<"${CI_OPEN_MERGE_REQUESTS:-}"
        for name in "${open[@]}"; do
          if [ "${name%!*}" = "$CI_PROJECT_PATH" ]; then request=${name##*!} && break; fi
        done
        if [ -n "$request" ] && can_ask && facts=$(api "projects/$CI_PROJECT_ID/merge_requests/$request"); then
          target=$(jq --raw-output .target_branch <<<"$facts")
          labels=$(jq --raw-output '.labels | join(",")' <<<"$facts")
        fi
        since=refs/remotes/origin/$target
        git fetch --quiet origin "+refs/heads/$target:$since"
      fi
      args=(--since "$since" --max-time 45m)
      if [[ ",$labels," = *,mutate-allow-loosening,* || ${MUTATE_ALLOW_LOOSENING:-} = true ]]; then
        args+=(--allow-loosening)
      fi
      code=0
      cargo mutate check "${args[@]}" --out "$SCRATCH/report" || code=$?
      summarise "$code" >"$SCRATCH/report/summary.md"
      [ -z "$request" ] || post "merge_requests/$request/notes" body id || echo "Could not comment."
      exit "$code"
  artifacts:
    when: always
    expose_as: Mutation report
    paths: [target/mutate-ci/report/]
    reports:
      codequality: target/mutate-ci/report/code-quality.json

# A merge request shows only what its Code Quality report adds to that of the target branch, and
# nothing if there is none. The check covers only the change, so it is compared with an empty one.
mutate-code-quality:
  image: busybox:stable
  stage: test
  needs: []
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED == "true"
  variables:
    GIT_STRATEGY: none
  cache: []
  before_script: []
  script:
    - echo '[]' >mutate-code-quality.json
  after_script: []
  artifacts:
    expire_in: never
    reports:
      codequality: mutate-code-quality.json

# Builds once for all shards, and predicts what each mutant will cost. Every shard needs the costs, so
# they are an artifact. The build may be too large for one, and a shard can do without it.
mutate-prepare:
  extends: .mutate
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  timeout: 2h # above --max-time, so that a long build still saves its cache
  cache:
    - *mutate-tool
    - *mutate-builds
    - key: mutate-prepared-$CI_COMMIT_REF_SLUG
      paths: [target/mutate-ci/prepared/build]
      policy: push
  script:
    - cargo mutate prepare "$SCRATCH/prepared" --workspace --max-time 100m
  artifacts:
    expire_in: 1 week
    paths: [target/mutate-ci/prepared/costs.json]

mutate-shard:
  extends: .mutate
  needs: [mutate-prepare]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  cache:
    - *mutate-tool
    - *mutate-builds
    - key: mutate-prepared-$CI_COMMIT_REF_SLUG
      paths: [target/mutate-ci/prepared/build]
      policy: pull
  parallel: @SHARDS@
  timeout: 3h # above --max-time, so that a long run still reports
  script:
    - |
      shard=$((${CI_NODE_INDEX:-1} - 1))
      cargo mutate run --workspace --shard "$shard/${CI_NODE_TOTAL:-1}" --prepared "$SCRATCH/prepared" \
        --max-time 160m --out "$SCRATCH/shards/$shard"
  artifacts:
    when: always
    expire_in: 1 week
    paths: [target/mutate-ci/shards/*/report.json]

mutate-nightly:
  extends: .mutate
  needs: [mutate-shard]
  rules:
    # Also after a failed shard, so that the issue says so.
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  resource_group: mutate-nightly
  cache:
    - *mutate-tool
    # Saved only when the job passes, so a red night is never the next one's baseline.
    - key: mutate-previous-$CI_COMMIT_REF_SLUG
      paths: [target/mutate-ci/previous.json]
      when: on_success
  script:
    - |
      shopt -s nullglob
      args=("$SCRATCH"/shards/*/report.json)
      remark="This job started afresh. If it passes, the next night compares with it. "
      if [ "${MUTATE_START_AFRESH:-}" != true ]; then
        previous=$SCRATCH/previous.json remark=""
        if [ ! -f "$previous" ]; then
          # A lost cache looks like a first night, so neither may excuse a survivor.
          previous=$SCRATCH/no-survivors.json
          echo '{"format": 1, "operators": [], "survivors": {}}' >"$previous"
          remark="There is no previous report: no night was green yet, or the cache is lost. So every survivor is new unless the committed baseline has it. "
        fi
        args+=(--baseline "$previous")
        accepted=.cargo/mutate-baseline.json
        if [ -f "$accepted" ]; then args+=(--baseline "$accepted"); fi
      fi
      code=0
      cargo mutate merge "${args[@]}" --out "$SCRATCH/report" || code=$?
      if [ "$code" = 2 ]; then
        remark+="To accept these survivors, commit a baseline that has them, or run this pipeline's job \`mutate-start-afresh\`."
      fi
      summarise "$code" "$remark" >"$SCRATCH/report/summary.md"
      post issues description iid --data-urlencode "title=Mutation testing: the nightly report"
      [ "$code" = 0 ] || exit "$code"
      cp "$SCRATCH/report/report.json" "$SCRATCH/previous.json"
  artifacts:
    when: always
    paths: [target/mutate-ci/report/]

# Accepts the survivors that this pipeline's shards found, so that the next night compares with them.
mutate-start-afresh:
  extends: mutate-nightly
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: manual
      allow_failure: true # so that the pipeline does not wait for it
  variables:
    MUTATE_START_AFRESH: "true"
