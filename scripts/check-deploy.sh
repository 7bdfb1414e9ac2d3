#!/bin/sh
# Checks the Helm chart, the Compose file and the systemd unit with their own tools, which must be on PATH.
set -eu
cd "$(dirname "$0")/../deploy"
temp_dir=$(mktemp -d)
trap 'rm -rf "$temp_dir"' EXIT

for tool in helm docker-compose systemd-analyze shellcheck; do
	if ! command -v "$tool" >/dev/null; then
		echo "Missing: $tool. See docs/deployment.md." >&2
		exit 1
	fi
done

# check_chart lints and renders the chart with its arguments as additional values.
check_chart() {
	set -- helm/surehook --kube-version 1.30.0 --set image.repository=example/surehook,image.tag=1,publicURL=https://hooks.example.com "$@"
	helm lint --strict --quiet "$@"
	helm template "$@" >/dev/null
}
check_chart
check_chart --set ingress.enabled=true,ingress.tlsSecret=tls,monitoring.podMonitor=true,env.SUREHOOK_RETENTION_DAYS=30 \
	--set-file monitoring.rules=prometheus/alerts.yml,monitoring.dashboard=grafana/dashboard.json

POSTGRES_PASSWORD=password SUREHOOK_SECRET_KEY=key docker-compose --file compose.yaml config --quiet

# systemd-analyze verify requires the executable to exist, and exits 0 after a warning.
sed 's|/usr/bin/surehook|/bin/true|' systemd/surehook.service >"$temp_dir/surehook.service"
warnings=$(systemd-analyze verify --man=no "$temp_dir/surehook.service" 2>&1) || warnings="${warnings:-systemd-analyze failed}"
if [ -n "$warnings" ]; then
	echo "$warnings" >&2
	exit 1
fi

shellcheck debian/postinst debian/prerm debian/postrm ../scripts/dist.sh
echo "The chart, the Compose file, the unit and the package's scripts pass."
