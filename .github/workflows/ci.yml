name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    # Debian, because its Chromium and Firefox are ordinary packages.
    container: python:${{ matrix.python }}-bookworm
    steps:
      - uses: actions/checkout@v5
      - run: bash .ci/run
