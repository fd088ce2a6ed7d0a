# The podio and Gaudi tests, on Key4hep's own stacks. This workflow has not been run yet.
name: Key4hep
on:
  workflow_dispatch:
  schedule:
    - cron: "17 4 * * 1"
permissions:
  contents: read
jobs:
  plugin:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        stack: [sw.hsf.org, sw-nightlies.hsf.org]
    steps:
      - uses: actions/checkout@v4
      - uses: cvmfs-contrib/github-action-cvmfs@v5
      - uses: aidasoft/run-lcg-view@v6
        with:
          container: el9
          view-path: /cvmfs/${{ matrix.stack }}/key4hep
          run: |
            bash key4hep_plugin/install.sh /tmp/taureco-env
            source /tmp/taureco-env/setup.sh
            pip install -c /tmp/taureco-env/stack.txt pytest hypothesis
            command -v k4run  # without them the tests would skip
            PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest tests/key4hep  # Gaudi brings its own
