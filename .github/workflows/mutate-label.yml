# Starts the mutation check again when a reviewer adds or removes `mutate-allow-loosening`.
#
# It is apart from the check because a job that is skipped, as for any other label, counts as passed.
name: Mutation label

on:
  # So that it works for forks too. Never check out or run the pull request's code here.
  pull_request_target:
    types: [labeled, unlabeled]

permissions: {}

jobs:
  restart:
    if: github.event.label.name == 'mutate-allow-loosening'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: mutate-label-${{ github.event.pull_request.number }}
    permissions:
      actions: write # to start the check again
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          run=$(gh run list --workflow mutate.yml --event pull_request --commit "$COMMIT" \
            --limit 1 --json databaseId --jq '.[0].databaseId // empty')
          # A check that has yet to start will see the label.
          [ -n "$run" ] || exit 0
          is_over() { [ "$(gh run view "$run" --json status --jq .status)" = completed ]; }
          is_over || gh run cancel "$run" || true
          until is_over; do sleep 5; done
          gh run rerun "$run"
