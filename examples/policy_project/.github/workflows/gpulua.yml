# Checks the kernels and runs the specs for each pull request. No GPU is needed.
# Set the repository's variable GPULUA_REPOSITORY to OWNER/NAME of a copy of gpulua.
name: Floating-point policy

on: [pull_request, push]

permissions:
  contents: read

jobs:
  policy:
    runs-on: ubuntu-latest
    container: debian:12
    env:
      GPULUA_POLICY: policy.lua
    steps:
      - name: Install git and busted
        run: apt-get update && apt-get install -y git lua-busted
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.GPULUA_REPOSITORY }}
          path: .gpulua
      - name: Build gpulua
        run: |
          env -u GPULUA_POLICY .gpulua/scripts/demo
          echo "$PWD/.gpulua/build" >> "$GITHUB_PATH"
      # For a CUDA or HIP project, install its compiler and add --compile-commands build.
      - name: Check the kernels
        run: gpulua build --format github kernels/*.cl
      - name: Run the specs
        if: ${{ !cancelled() }}
        run: gpulua test --output junit -Xoutput specs.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: specs
          path: specs.xml
