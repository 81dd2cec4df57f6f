name: Benchmarks

on:
  pull_request:
    paths: ["src/**", "benchmarks/**", setup.py]

permissions:
  contents: read

jobs:
  compare:
    name: Compare with the base branch
    runs-on: ubuntu-latest
    env:
      # Sockets and whole processes are too noisy on shared runners to fail a change.
      ARGS: -k 'not byte and not sockets and not command'
    steps:
      - uses: actions/checkout@v6
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make -C base bench SAVE=base
      - run: mkdir -p .benchmarks && cp base/.benchmarks/base.json .benchmarks/
      - run: make bench COMPARE=base
