repos:
  # OWNER and REF stand for where metamorphq-ci is hosted, and the commit to use.
  - repo: https://github.com/OWNER/metamorphq-ci
    rev: REF
    hooks:
      - id: metamorphq
