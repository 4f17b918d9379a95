#!/usr/bin/env bash
# Packs stage.sh's tree under /usr. The package depends on the system's libraries, and carries those that make unpacked.
# Usage: deb.sh PACKAGE FILE..., with stage.sh's files and variables
set -euo pipefail
umask 022

package=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/debian/dusknet  # where dpkg-shlibdeps expects it

"$(dirname "$0")/stage.sh" "$tree/usr" "$@"
ln -s LICENSE "$tree/usr/share/doc/dusknet/copyright"
mkdir "$tree/DEBIAN"
echo 'activate-noawait ldconfig' > "$tree/DEBIAN/triggers"

printf 'Source: dusknet\n\nPackage: dusknet\nArchitecture: any\n' > "$work/debian/control"
mapfile -t binaries < <(find "$tree/usr" -type f \( -path '*/bin/dusknet' -o -name 'lib*.so*' \))
depends=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 -xdusknet -l"$tree/usr/lib/dusknet" "${binaries[@]}")

cat > "$tree/DEBIAN/control" << END
Package: dusknet
Version: $VERSION
Architecture: $(dpkg --print-architecture)
Maintainer: ${MAINTAINER:-dusknet}
Installed-Size: $(du -sk "$tree/usr" | cut -f1)
Depends: ${depends#*=}
Recommends: ffmpeg
Section: science
Priority: optional
Description: object detection on colour plus depth or stereo
 Trains and runs Darknet-style detectors, and gives each object's position in
 metres. The package has the program, the C and C++ libraries, the cfgs and a
 model that finds people.
END
dpkg-deb --root-owner-group -Zgzip --build "$tree" "$package" > /dev/null
echo "Made $package"
