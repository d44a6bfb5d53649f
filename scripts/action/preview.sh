#!/usr/bin/env bash
# The second step of action.yml: lint's findings become annotations, and the diff the job's summary.
set -euo pipefail

fail() { echo "::error::$1" && exit 1; }

[[ $FAIL_ON =~ ^(error|deletion|change)$ ]] || fail "fail-on must be error, deletion or change"
mapfile -t paths < <(grep . <<<"${PATHS?}")
folder=$(mktemp -d -p "$RUNNER_TEMP")
comment=$folder/comment.md

# A pull request may delete the last set or its folder; diff refuses two sides with no set.
present=()
for path in "${paths[@]}"; do
    [[ ! -e $path ]] || present+=("$path")
done
lint_status=0 diff_status=0
if ((${#present[@]})); then
    appsetd lint -o github --allow-empty -- "${present[@]}" 2>"$folder/log" || lint_status=$?
fi
appsetd diff -o markdown --base-ref "$BASE_REF" -- "${paths[@]}" >"$comment" 2>>"$folder/log" ||
    diff_status=$?

# Messages quote the pull request's text, which the runner must not take for commands.
token=$(head -c 16 /dev/urandom | od -An -tx1 | tr -d ' ')
echo "::stop-commands::$token"
cat "$folder/log" "$comment"
echo "::$token::"
cat "$comment" >>"$GITHUB_STEP_SUMMARY"

# The first line has the totals, and none of the pull request's text.
changed=false deletes=false
((diff_status == 0)) || changed=true
deletions='[1-9][0-9]* (to delete|held|ApplicationSets? deleted|changes? not shown)'
[[ ! $(head -n 1 "$comment") =~ $deletions ]] || deletes=true
printf '%s\n' "changed=$changed" "deletes=$deletes" "comment-file=$comment" >>"$GITHUB_OUTPUT"

((lint_status == 0)) || fail "appsetd lint found errors"
((diff_status <= 1)) || fail "appsetd diff found errors"
[[ $FAIL_ON != deletion || $deletes == false ]] || fail "this deletes Applications, or may"
[[ $FAIL_ON != change || $changed == false ]] || fail "this changes Applications"
