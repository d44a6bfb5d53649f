name: appsetd
description: Lints the ApplicationSets of a pull request, and shows which Applications it would change
inputs:
  paths:
    description: The files and folders that hold the sets, one on each line
    default: .
  base-ref:
    description: The git ref to compare with. The default is the pull request's target branch
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
  fail-on:
    description: What fails the step. `error` always does; `deletion` and `change` add to that
    default: error
outputs:
  changed:
    description: "`true` if any Application or set would change, or if that cannot be told"
    value: ${{ steps.preview.outputs.changed }}
  deletes:
    description: "`true` if any Application or set would be deleted, at once or after approval, or if a change is not shown"
    value: ${{ steps.preview.outputs.deletes }}
  comment-file:
    description: A Markdown file with the diff, to post as a comment
    value: ${{ steps.preview.outputs.comment-file }}
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/install.sh"'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - id: preview
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action/preview.sh"'
      env:
        PATHS: ${{ inputs.paths }}
        BASE_REF: ${{ inputs.base-ref }}
        FAIL_ON: ${{ inputs.fail-on }}
