name: Newest SDKs

# install() relies on private parts of other libraries, so this finds the release that moves them.
on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make demo .venv/.group-test
      - run: .venv/bin/pip install --upgrade openai anthropic httpx2 langgraph
      - run: make test
