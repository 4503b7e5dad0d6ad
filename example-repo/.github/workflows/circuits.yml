name: Circuits

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

jobs:
  metamorphq:
    name: Check the circuits
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write # to upload SARIF
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # OWNER and REF stand for where metamorphq-ci is hosted, and the commit to use.
      - uses: OWNER/metamorphq-ci@REF # zizmor: ignore[unpinned-uses] REF is to be a commit
