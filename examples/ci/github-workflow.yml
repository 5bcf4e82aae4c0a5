# Copy this to .github/workflows/, and gate.sh and budget.toml to the top of your repository.
# Set the repository variable EVTOOL_REPOSITORY to the OWNER/NAME that you get evtool from.
name: performance
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:13
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.EVTOOL_REPOSITORY }}
          path: evtool
      - uses: actions/cache@v4
        id: cache
        with:
          path: evtool/build-portable/*.tar.gz
          key: evtool-${{ hashFiles('evtool/src/**', 'evtool/include/**') }}
      - name: Build evtool, only if it has changed
        if: steps.cache.outputs.cache-hit != 'true'
        run: evtool/scripts/package tarball
      - name: Install evtool and GHC
        run: |
          tar -xf evtool/build-portable/*.tar.gz -C /usr/local --strip-components=1
          apt-get update && apt-get install -y --no-install-recommends ghc
      - name: Build
        run: ghc -O -g Mean.hs
      - name: Gate
        run: ./gate.sh ./Mean
      - name: Summary
        if: ${{ !cancelled() }}
        run: '[ ! -f gate.md ] || cat gate.md >> "$GITHUB_STEP_SUMMARY"'
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: evtool
          path: |
            gate.html
            gate.xml
