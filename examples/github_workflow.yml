# For .github/workflows/ of the private repository that holds the board. The public repository
# needs no workflow and no secret, and nothing of a pull request is ever checked out or run.
name: Score the open pull requests

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency:
  group: board # A run that is cancelled while it waits loses nothing: the next one does its work.

jobs:
  score:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref }} # As the last run left it, not as it was when this one was queued.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --quiet --requirement requirements.txt
      - run: git config user.name board && git config user.email board@example.invalid
      - run: python github_score.py
        env:
          PUBLIC_REPOSITORY: ${{ vars.PUBLIC_REPOSITORY }}
          COMMENT_TOKEN: ${{ secrets.COMMENT_TOKEN }}
