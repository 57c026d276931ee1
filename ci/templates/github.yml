# Copy to .github/workflows/dagcheck.yml, and fill in DAGCHECK.
name: dagcheck

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  DAGCHECK: git+<repository URL>@<commit>

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # `dagcheck diff` reads the base commit
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install dagcheck
        id: install
        run: pip install "$DAGCHECK" # add the packages that your tasks import

      - name: Check the DAGs
        run: dagcheck check --format github

      # Status 1 only says that there is a finding or a difference, which these reports are there to show.
      - name: Show what the change does
        if: ${{ !cancelled() && steps.install.outcome == 'success' && github.event_name == 'pull_request' }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: dagcheck diff --against "$BASE" --format markdown >> "$GITHUB_STEP_SUMMARY" || [ $? -eq 1 ]
      - name: Write the page
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: dagcheck check --format html > dagcheck.html || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        with:
          name: dagcheck
          path: dagcheck.html
