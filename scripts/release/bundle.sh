#!/usr/bin/env bash
# bundle.sh SYSROOT BUILD FOLDER: makes bin/, lib/ and share/, which run from any folder.
# All libraries but glibc's come along: a static link is not possible from Debian's packages.
set -euo pipefail
system=$1 build=$2 tree=$3
# shellcheck source=image/debian.sh
source image/debian.sh

meson install -C "$build" --quiet --no-rebuild --strip --destdir "$tree.installed"
mv "$tree.installed/usr" "$tree"
rmdir "$tree.installed"
mv "$tree"/share/bash-completion/completions/appsetd{.bash,}
gzip -9n "$tree/share/man/man1/appsetd.1"

packages=$(compiled_in_packages)
libraries=$(libraries_of "$build/appsetd")
for library in $libraries; do
    package=$(packages_of "$library")
    [[ $package != libc6 ]] || continue
    install -D -m 644 "$system$library" "$tree/lib/appsetd/${library##*/}"
    packages+=$'\n'$package
done

# The licences ask that their text goes with the code, and some that its source can be found.
notices=$tree/share/doc/appsetd/notices
mkdir -p "$notices"
cp -RL "$system/usr/share/common-licenses" "$notices"
cat >"$notices/README" <<'END'
appsetd holds code or data of the Debian 12 packages below. The files in lib/appsetd are Debian's,
unchanged, and may be replaced. Each package's copyright and licence is in the file of its name here,
and the licences that those refer to are in common-licenses. `apt-get source` gives the source of each:

END
sort -u <<<"$packages" | while read -r package; do
    cp "$system/usr/share/doc/$package/copyright" "$notices/$package"
    # shellcheck disable=SC2016 # These are dpkg's variables.
    query --show --showformat '${Package}: ${source:Package}=${source:Version}\n' "$package"
done >>"$notices/README"
cp -R README.md CHANGELOG.md docs examples "$tree/share/doc/appsetd"
