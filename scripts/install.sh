#!/bin/sh
# Installs the programs that are missing, with Homebrew on macOS and apt elsewhere.
#
#   scripts/install.sh run     Postgres and Redis
#   scripts/install.sh test    those, PgBouncer, Chromium, a C compiler,
#                              ps, Prometheus, and the tests' npm packages
set -eu
cd "$(dirname "$0")/.."

mode=${1:-}
case $mode in
run | test) ;;
*)
	echo "usage: $0 run|test" >&2
	exit 2
	;;
esac

system=$(uname -s)
missing=
packages=
casks=

fail() {
	echo "$*" >&2
	exit 1
}

# has_program succeeds if any argument is an executable, given as a name on PATH or as an absolute path.
has_program() {
	for program; do
		case $program in
		/*) [ -x "$program" ] && return ;;
		*) command -v "$program" >/dev/null && return ;;
		esac
	done
	return 1
}

# add_missing NAME APT_PACKAGES BREW_FORMULA records a missing program.
add_missing() {
	missing="${missing:+$missing, }$1"
	if [ "$system" = Darwin ]; then
		packages="$packages${3:+ $3}"
	else
		packages="$packages${2:+ $2}"
	fi
}

# These are the server paths that internal/cli/local searches.
find_missing() {
	has_program postgres /usr/lib/postgresql/*/bin/postgres /usr/pgsql-*/bin/postgres \
		/opt/homebrew/opt/postgresql*/bin/postgres /usr/local/opt/postgresql*/bin/postgres \
		/home/linuxbrew/.linuxbrew/opt/postgresql*/bin/postgres ||
		add_missing Postgres postgresql postgresql@17
	has_program redis-server valkey-server || add_missing Redis redis-server redis
	[ "$mode" = test ] || return 0

	has_program pgbouncer /usr/sbin/pgbouncer || add_missing PgBouncer pgbouncer pgbouncer
	# Like Go, Node.js must be installed by the user: distribution packages are too old.
	node -e 'process.exit(parseInt(process.versions.node) < 26 ? 1 : 0)' >/dev/null 2>&1 ||
		fail "The tests need Node.js 26 or later (https://nodejs.org/en/download)."
	{ has_program prometheus "$PWD/bin/prometheus" && has_program promtool "$PWD/bin/promtool"; } || add_missing Prometheus "" prometheus
	has_program ps || add_missing ps procps ""
	# The race detector needs cgo on Linux, and not on macOS.
	[ "$system" = Darwin ] || has_program gcc || add_missing "a C compiler" "gcc libc6-dev" ""
	if ! has_program chromium chromium-browser google-chrome google-chrome-stable \
		"/Applications/Chromium.app/Contents/MacOS/Chromium" \
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; then
		if grep -qs '^ID.*ubuntu' /etc/os-release; then
			add_missing Chromium chromium-browser ""
		else
			add_missing Chromium chromium ""
		fi
		casks=google-chrome
	fi
}

# shellcheck disable=SC2086 # The lists are meant to split into words.
install_with_brew() {
	has_program brew || fail "Missing: $missing. Install Homebrew (https://brew.sh) and try again."
	echo "Missing: $missing. Installing with Homebrew:$packages${casks:+ $casks}"
	[ -z "$packages" ] || brew install $packages
	[ -z "$casks" ] || brew install --cask $casks
}

# shellcheck disable=SC2086 # The list is meant to split into words.
install_with_apt() {
	has_program apt-get || fail "Missing: $missing. Install what is missing with your package manager and try again."
	sudo=
	if [ "$(id -u)" != 0 ] && has_program sudo; then
		sudo=sudo
	elif [ "$(id -u)" != 0 ] && [ -n "$packages" ]; then
		fail "Missing: $missing. As root, run: apt-get install$packages"
	fi
	echo "Missing: $missing. Installing with ${sudo:+sudo }apt-get${packages:+:}$packages"
	case $packages in
	*postgresql* | *redis* | *pgbouncer*)
		echo "These packages may also start system services. Surehook runs its own servers and does not use those."
		;;
	esac
	# One unreachable source fails the update, though the others may be enough.
	$sudo apt-get update -qq || true
	[ -z "$packages" ] || $sudo env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 $packages
	case $missing in
	*Prometheus*) unpack_prometheus ;;
	esac
}

# Installing the package would start a server on every interface, so only its executables are extracted, into bin/.
unpack_prometheus() (
	echo "Unpacking Prometheus into bin/"
	mkdir -p bin/unpacked
	cd bin/unpacked
	for program in prometheus promtool; do
		# Later releases have promtool in a package of its own.
		if [ ! -e "usr/bin/$program" ]; then
			apt-get download -qq -o APT::Sandbox::User=root "$program"
			dpkg-deb -x "$program"_*.deb .
		fi
		mv "usr/bin/$program" ..
	done
	cd ..
	rm -r unpacked
)

# A copy of the lock file inside node_modules records what was installed there.
install_npm_packages() {
	find . \( -name node_modules -o -name '.?*' \) -prune -o -name package-lock.json -print |
		while read -r lock; do
			dir=$(dirname "$lock")
			cmp -s "$lock" "$dir/node_modules/.installed-lock.json" && continue
			echo "Installing the npm packages of $dir"
			(cd "$dir" && npm ci --ignore-scripts --no-audit --no-fund </dev/null)
			mkdir -p "$dir/node_modules"
			cp "$lock" "$dir/node_modules/.installed-lock.json"
		done
}

find_missing
if [ -n "$missing" ] && [ "$system" = Darwin ]; then
	install_with_brew
elif [ -n "$missing" ]; then
	install_with_apt
fi
[ "$mode" = run ] || install_npm_packages
