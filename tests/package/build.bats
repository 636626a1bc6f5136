# Each way to build and install jobmon. The packages stay in $BUILD/packages for installed.sh.
load ../cli/helpers

setup_file() {
    rm -rf "$BUILD/packages"
    "$ROOT/tools/package" --out "$BUILD/packages" dist
}

setup() {
    common_setup
    PACKAGES=$BUILD/packages
    PATH=${PATH#"$BUILD":}
    # These builds prove the packaging, and the other suites run optimised code. Optimisation and
    # debug information would double the time of each.
    export CFLAGS=-O0 DEB_BUILD_OPTIONS='noopt noautodbgsym' DEB_CFLAGS_STRIP=-g
    echo '%optflags -O0' >~/.rpmmacros
}

# unpack_dist FOLDER
unpack_dist() {
    mkdir "$1"
    tar -xf "$PACKAGES"/jobmon-*.tar.xz --strip-components 1 -C "$1"
}

# check_main_job FOLDER: with the jobmon that is in it.
check_main_job() {
    local row
    row=$(PATH=$1:$PATH "$ROOT/tests/package/main-job.sh")
    assert_equal "${row%,*}" "packaged,succeeded,$(id -un)"
    assert_between "${row##*,}" 40*MiB 60*MiB
}

# check_finds_a_gpu JOBMON: through the jobmon-gpu that came with it.
check_finds_a_gpu() (
    # shellcheck source=tests/support/gpu.bash
    source "$ROOT/tests/support/gpu.bash"
    fake_nvml
    set_gpus gpu
    assert_contains "$(CUDA_VISIBLE_DEVICES=0 "$1" doctor --format csv)" gpu.measured,1
)

@test "the tarball installs without the optional tools, keeps a site's config, and can be moved" {
    unpack_dist source
    # Only the required libraries can be found, and no scdoc.
    mkdir pkgconfig programs
    for library in libconfuse jansson smartcols sqlite3 zlib; do
        cp "$(pkg-config --variable pcfiledir "$library")/$library.pc" pkgconfig
    done
    ln -s /usr/bin/* programs
    rm -f programs/{scdoc,bats,cmake,ccache}
    PATH=$PWD/programs PKG_CONFIG_LIBDIR=$PWD/pkgconfig meson setup build source \
        --prefix "$PWD/prefix" --wrap-mode nodownload -Dwerror=true --buildtype plain
    meson install -C build
    cmp source/etc/jobmon.conf prefix/etc/jobmon.conf
    refute test -e prefix/share/man
    refute test -e build/tests/programs
    refute_contains "$(ldd prefix/bin/jobmon)" libcgroup

    echo 'stall_after = 7m' >prefix/etc/jobmon.conf
    meson install -C build
    rm -r source build
    mv prefix 'moved prefix'
    assert_contains "$('moved prefix/bin/jobmon' config)" 'stall_after = 7m'
    check_main_job "$PWD/moved prefix/bin"
    check_finds_a_gpu 'moved prefix/bin/jobmon'
}

@test "the wraps build offline, and the result passes unit tests and runs the main job" {
    unpack_dist source
    "$ROOT/tools/fetch-wrap-sources" source libconfuse jansson cmocka
    meson setup build source --force-fallback-for libconfuse,jansson,cmocka -Dtests=enabled \
        --buildtype plain
    ninja -C build jobmon jobmon-monitor tests/{rows,settings}_test
    meson test --no-rebuild -C build rows_test settings_test
    refute grep -E 'confuse|jansson|cmocka' <(ldd build/jobmon build/tests/*_test)
    check_main_job "$PWD/build"
}

@test "the static build is one file that runs the main job" {
    "$ROOT/tools/package" --out "$PACKAGES" static
    refute_contains "$(readelf --program-headers --dynamic "$PACKAGES/jobmon-static")" INTERP
    install -D "$PACKAGES/jobmon-static" bin/jobmon
    check_main_job "$PWD/bin"
    install "$PACKAGES/jobmon-gpu" bin
    check_finds_a_gpu bin/jobmon
}

@test "lintian finds no error in the .deb" {
    env -u CFLAGS "$ROOT/tools/package" --out "$PACKAGES" deb
    lintian --fail-on error "$PACKAGES"/jobmon_*.deb
    assert_equal "$(dpkg-deb --info "$PACKAGES"/jobmon_*.deb conffiles)" /etc/jobmon.conf
    contents=$(dpkg-deb --contents "$PACKAGES"/jobmon_*.deb)
    assert_contains "$contents" /usr/share/bash-completion/completions/jobmon
    assert_contains "$contents" /usr/share/zsh/vendor-completions/_jobmon
    assert_contains "$contents" /jobmon/jobmon-gpu
    for page in "$ROOT"/man/*.scd; do
        assert_contains "$contents" "/$(basename "$page" .scd).gz"
    done
}

@test "the RPM has this version, keeps a site's config, and its files run the main job" {
    "$ROOT/tools/package" --out "$PACKAGES" rpm
    rpm=$(echo "$PACKAGES"/jobmon-*.rpm)
    assert_equal "$(rpm -qp --queryformat '%{NAME} %{VERSION}' "$rpm")" "$("$BUILD/jobmon" --version)"
    assert_contains "$(rpm -qp --queryformat '[%{FILENAMES} %{FILEFLAGS:fflags}\n]' "$rpm")" \
        '/etc/jobmon.conf cn'
    rpm2cpio "$rpm" | cpio --extract --make-directories
    check_main_job "$PWD/usr/bin"
    check_finds_a_gpu usr/bin/jobmon
}
