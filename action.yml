name: metamorphq
description: Blocks broken variational quantum circuits, with an annotation on the faulty line.
branding:
  icon: check-circle
  color: purple

inputs:
  paths:
    description: Files and folders to check, one a line.
    default: .
  working-directory:
    description: Where to run. `paths`, `requirements` and `packages` are relative to it.
    default: .
  requirements:
    description: Requirements files for what your Python circuits import, one a line.
    default: ""
  packages:
    description: Further packages for your Python circuits, one a line, as pip takes them.
    default: ""
  python-version:
    description: The Python that runs the check. The job's own Python is left as it is.
    default: "3.12"
  strict:
    description: Also fail on a warning, an undecided rule or a circuit with no spec.
    default: "false"
  select:
    description: Run only these rules, such as `L1, L7`.
    default: ""
  ignore:
    description: Leave these rules out.
    default: ""
  base:
    description: >-
      The revision to compare circuits with. `auto` is the base of a pull request or merge group;
      an empty value compares nothing.
    default: auto
  upload-sarif:
    description: Upload the results to code scanning. A refused upload never fails the step.
    default: "true"
  category:
    description: The SARIF category. The default is made from the paths that are checked.
    default: ""
  token:
    description: Fetches the base commit and uploads SARIF. The check itself never gets it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 for no error, 1 for a violation, 2 for unreadable input or a failure.
    value: ${{ steps.check.outputs.exit-code }}
  circuits:
    description: How many circuits were found.
    value: ${{ steps.check.outputs.circuits }}
  errors:
    description: How many errors were found.
    value: ${{ steps.check.outputs.errors }}
  warnings:
    description: How many warnings were found.
    value: ${{ steps.check.outputs.warnings }}
  undecided:
    description: How many verdicts were undecided.
    value: ${{ steps.check.outputs.undecided }}
  not-checked:
    description: How many files were not checked.
    value: ${{ steps.check.outputs.not-checked }}
  sarif-file:
    description: The path of the SARIF report; empty if the check wrote none.
    value: ${{ steps.check.outputs.sarif-file }}
  json-file:
    description: The path of the JSON report; empty if the check wrote none.
    value: ${{ steps.check.outputs.json-file }}

runs:
  using: composite
  steps:
    - name: Set up a private Python
      id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # A step of its own, so that the token is gone before any of the repository's code runs.
    - name: Fetch the base commit
      id: base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        METAMORPHQ_PYTHON: ${{ steps.python.outputs.python-path }}
        METAMORPHQ_BASE: ${{ inputs.base }}
        METAMORPHQ_EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        METAMORPHQ_EVENT_HEAD: ${{ github.event.pull_request.head.sha }}
        METAMORPHQ_TOKEN: ${{ inputs.token }}
      run: '"$METAMORPHQ_PYTHON" -BE "$GITHUB_ACTION_PATH/action/fetch_base.py"'

    - name: Install metamorphq
      id: install
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        METAMORPHQ_PYTHON: ${{ steps.python.outputs.python-path }}
        METAMORPHQ_REQUIREMENTS: ${{ inputs.requirements }}
        METAMORPHQ_PACKAGES: ${{ inputs.packages }}
      run: '"$METAMORPHQ_PYTHON" -BE "$GITHUB_ACTION_PATH/action/install.py"'

    - name: Check the circuits
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        METAMORPHQ_PYTHON: ${{ steps.python.outputs.python-path }}
        METAMORPHQ_COMMAND: ${{ steps.install.outputs.command }}
        METAMORPHQ_BASE: ${{ steps.base.outputs.revision }}
        METAMORPHQ_PATHS: ${{ inputs.paths }}
        METAMORPHQ_STRICT: ${{ inputs.strict }}
        METAMORPHQ_SELECT: ${{ inputs.select }}
        METAMORPHQ_IGNORE: ${{ inputs.ignore }}
        METAMORPHQ_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        METAMORPHQ_CATEGORY: ${{ inputs.category }}
      run: '"$METAMORPHQ_PYTHON" -BE "$GITHUB_ACTION_PATH/action/check.py"'

    - name: Upload SARIF
      id: upload
      if: steps.check.outputs.upload == 'true'
      continue-on-error: true
      uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
      with:
        sarif_file: ${{ steps.check.outputs.sarif-file }}
        checkout_path: ${{ steps.check.outputs.root }}
        category: ${{ steps.check.outputs.category }}
        token: ${{ inputs.token }}

    - name: Pass or fail
      shell: bash
      env:
        EXIT_CODE: ${{ steps.check.outputs.exit-code }}
        UPLOAD: ${{ steps.upload.outcome }}
      run: |
        if [ "$UPLOAD" = failure ]; then
          echo "::warning title=metamorphq::The SARIF upload failed, which does not affect the" \
            "check. Grant 'security-events: write', or set 'upload-sarif: false'."
        fi
        exit "${EXIT_CODE:-2}"
