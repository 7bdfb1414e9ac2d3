#!/bin/sh
# Builds into dist/ an archive for each platform, a .deb for each Linux one, and their checksums.
#
#   scripts/dist.sh [OS/ARCH ...]
set -eu
cd "$(dirname "$0")/.."
umask 022

[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
case $* in
*linux/*)
	if ! command -v dpkg-deb >/dev/null; then
		echo "A .deb needs dpkg-deb. On macOS, run: brew install dpkg" >&2
		exit 1
	fi
	;;
esac

temp_dir=$(mktemp -d)
trap 'rm -rf "$temp_dir"' EXIT
rm -rf dist
mkdir dist

# copy_docs DIR copies the docs, the alert rules and the dashboard into DIR.
copy_docs() {
	mkdir -p "$1"
	cp -R docs/. deploy/prometheus/alerts.yml deploy/grafana/dashboard.json "$1"
}

make_archive() {
	name=surehook_${version}_${os}_$arch
	copy_docs "$temp_dir/$name/docs"
	cp "$temp_dir/surehook" "$temp_dir/$name"
	[ "$os" != linux ] || cp deploy/systemd/* "$temp_dir/$name"
	tar -C "$temp_dir" --owner=0 --group=0 -czf "dist/$name.tar.gz" "$name"
}

make_deb() {
	root=$temp_dir/deb-$arch
	mkdir -p "$root/DEBIAN" "$root/usr/bin" "$root/usr/lib/systemd/system" "$root/etc/surehook"
	copy_docs "$root/usr/share/doc/surehook"
	install -m 755 "$temp_dir/surehook" "$root/usr/bin"
	install -m 644 deploy/systemd/surehook.service "$root/usr/lib/systemd/system"
	install -m 600 deploy/systemd/surehook.env "$root/etc/surehook"
	install -m 644 deploy/debian/conffiles "$root/DEBIAN"
	install -m 755 deploy/debian/postinst deploy/debian/prerm deploy/debian/postrm "$root/DEBIAN"
	# In a Debian version, ~ marks a pre-release.
	deb_version=$(echo "$version" | sed 's/-/~/; s/-/./g')
	sed "s/@VERSION@/$deb_version/; s/@ARCH@/$arch/; s/@KIB@/$(du -sk "$root" | cut -f1)/" deploy/debian/control >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$root" dist >/dev/null
}

for platform; do
	os=${platform%/*} arch=${platform#*/}
	echo "Building for $platform"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -buildvcs=auto -trimpath -ldflags='-s -w' -o "$temp_dir/surehook" ./cmd/surehook
	# The tag or commit that Go stamped on it, which `surehook --version` prints. Outside a clone there is none.
	version=$(go version -m "$temp_dir/surehook" | awk '$1 == "mod" { print ($3 ~ /^v/ ? substr($3, 2) : "0.0.0-unknown") }')
	make_archive
	[ "$os" != linux ] || make_deb
done

cd dist
shasum -a 256 surehook_* >SHA256SUMS
ls
