# A tag vX.Y.Z publishes binaries, their checksums and the image, and then tags action-vX.Y.Z:
# the same source plus those checksums, which is the commit that users pin.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

env:
  UNWEAKEN_ACTION: ${{ github.repository }}@action-${{ github.ref_name }}

jobs:
  binary:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: cargo build --release --locked --bin unweaken
      - name: Pack the binary, if it is the version that the tag names
        run: |
          test "$(target/release/unweaken --version)" = "unweaken ${GITHUB_REF_NAME#v}"
          tar -czf "unweaken-$RUNNER_OS-$RUNNER_ARCH.tar.gz" LICENSE-* -C target/release unweaken
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.runner }}
          path: unweaken-*.tar.gz
          if-no-files-found: error

  publish:
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write # for the release and the Action's tag
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true
      - name: Publish the binaries and their checksums
        run: |
          (cd dist && sha256sum unweaken-*.tar.gz) >action/SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/* action/SHA256SUMS
      - name: Tag the Action that pins them
        run: |
          echo "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME" >action/release-url
          git add action
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --message "Pin the binaries of $GITHUB_REF_NAME"
          gh auth setup-git
          git push origin "HEAD:refs/tags/action-$GITHUB_REF_NAME"

  image:
    needs: publish
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write # for the image
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build and push
        env:
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker build --build-arg UNWEAKEN_ACTION --tag "$image" .
          docker run --rm "$image" --version
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$image"
