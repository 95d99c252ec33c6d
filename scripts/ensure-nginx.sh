#!/bin/sh
# Installs nginx and its stream module, which the benchmarks measure beside the relay.
set -eu
. "$(dirname "$0")/common.sh"
PATH=$PATH:/usr/sbin

if ! has nginx; then
	apt_install nginx-light libnginx-mod-stream
	echo "Debian also starts nginx as a web server on port 80. The benchmarks do not use it: systemctl disable --now nginx"
elif [ ! -f /usr/lib/nginx/modules/ngx_stream_module.so ]; then
	apt_install libnginx-mod-stream
fi
