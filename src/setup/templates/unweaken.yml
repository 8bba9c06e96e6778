# An edit to this file is a change of policy: it needs a pull request of its own, which an admin
# approves. `unweaken doctor` checks the settings that it relies on.
name: unweaken

# These triggers run the default branch's copy of this file, which is the point of them.
# The job with the token reads the pull request as git objects, and runs none of it.
on: # zizmor: ignore[dangerous-triggers]
  pull_request_target:
    types: [opened, reopened, synchronize, edited]
  merge_group: #unless app
  issue_comment:
  workflow_run:
    workflows: [unweaken relay]
    types: [completed]

permissions: {}

jobs:
  # Runs the pull request's code in a sandbox, so it gets no secret and can write nothing. #if prove
  prove: #if prove
    if: github.base_ref || github.event.merge_group || github.event.workflow_run.event == 'merge_group' #if prove
    runs-on: ubuntu-latest #if prove
    permissions: #if prove
      contents: read #if prove
    steps: #if prove
      - run: | #if prove
          sudo apt-get update -q && sudo apt-get install -qy bubblewrap runsc #if prove
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 #if prove
      - uses: {action} #if prove
        with: #if prove
          command: prove #if prove
 #if prove
  unweaken:
    # A result belongs to a commit, so the name says which base it was judged against.
    name: >-
      unweaken (${{ github.event.merge_group.base_ref
      || github.base_ref && format('refs/heads/{0}', github.base_ref) || 'relayed' }})
    needs: prove #if prove
    # A skipped job passes, so only comments and relays with no approval in them are skipped.
    if: >-
      always() && (github.event_name != 'issue_comment' && github.event.workflow_run.conclusion != 'skipped'
      || contains(github.event.comment.body, '/unweaken') || contains(github.event.changes.body.from, '/unweaken'))
    runs-on: ubuntu-latest
    timeout-minutes: 45
    environment: ${{ (github.base_ref || github.event.workflow_run.event == 'merge_group') && 'unweaken' || '' }} #if secrets
    permissions:
      contents: read
      pull-requests: write # to keep the comment
      actions: write # to run the check again after an approval
      id-token: write # to sign keyless, in a public repository #unless key
    steps:
      - uses: {action}
        with: #if secrets
          key: ${{ secrets.UNWEAKEN_KEY }} #if key
          app-id: ${{ vars.UNWEAKEN_APP_ID }} #if app
          app-key: ${{ secrets.UNWEAKEN_APP_KEY }} #if app
