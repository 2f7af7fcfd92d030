# For the public repository's .github/workflows/. It holds secrets, so it never checks out or runs
# the pull request's code: it fetches one file, as data.
name: Score a submission

on:
  pull_request_target:
    paths: [predictions.csv]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: board
  queue: max # Or a new run would cancel one that is waiting.

jobs:
  score:
    runs-on: ubuntu-latest
    env:
      GH_TOKEN: ${{ github.token }}
      USER_ID: ${{ github.event.pull_request.user.id }}
      NUMBER: ${{ github.event.pull_request.number }}
      HEAD_SHA: ${{ github.event.pull_request.head.sha }}
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.BOARD_REPOSITORY }}
          token: ${{ secrets.BOARD_TOKEN }}
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --quiet --requirement requirements.txt
      - name: Score
        run: |
          git config user.name board && git config user.email board@example.invalid
          gh api "repos/$GITHUB_REPOSITORY/contents/predictions.csv?ref=$HEAD_SHA" \
            --header "Accept: application/vnd.github.raw" > "$RUNNER_TEMP/predictions.csv"
          python github_score.py "$RUNNER_TEMP/predictions.csv" "$USER_ID" "$NUMBER" "$HEAD_SHA" \
            > "$RUNNER_TEMP/comment.md"
          gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" --body-file "$RUNNER_TEMP/comment.md"
