#!/bin/sh
# Installs nginx and its stream module, which the benchmarks measure beside the relay.
set -eu
. "$(dirname "$0")/common.sh"
PATH=$PATH:/usr/sbin

has_stream() {
	nginx -V 2>&1 | grep -qE -- '--with-stream( |$)' && return
	for folder in /usr/lib/nginx/modules /usr/lib64/nginx/modules; do
		[ -f "$folder/ngx_stream_module.so" ] && return
	done
}

if ! has nginx; then
	apt_install nginx-light libnginx-mod-stream
	echo "Debian also starts nginx as a web server on port 80. The benchmarks do not use it: systemctl disable --now nginx"
elif ! has_stream; then
	apt_install libnginx-mod-stream
fi
