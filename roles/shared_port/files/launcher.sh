#!/bin/sh
# poolnet-shared-port: this launcher, then a zip archive of Python. If no Python here can load the
# archive, the stock daemon serves.
trap '' HUP
PATH="${PATH:+$PATH:}/usr/bin:/bin:/usr/local/bin"
why="Python 3.9 or later is not installed"
status=3
for python in python3 python3.14 python3.13 python3.12 python3.11 python3.10 python3.9; do
    command -v "$python" > /dev/null || continue
    why=$("$python" -I -S "$0" --version 2>&1) &&
        exec "$python" -I -S -X poolnet_version=@VERSION@ "$0" "$@"
    status=$?
done
printf '%s\n' "$why" >&2
[ -n "$CONDOR_INHERIT" ] || exit "$status"

# Append only to a log that is there: stock exits if it finds one that root created.
printf '%s The stock daemon takes over: %s\n' "$(date '+%m/%d/%y %H:%M:%S')" "$why" |
    dd of="$(condor_config_val SHARED_PORT_LOG)" oflag=append,nofollow conv=notrunc,nocreat
for folder in "$(condor_config_val LIBEXEC)" /usr/libexec/condor /usr/lib/condor/libexec; do
    [ -x "$folder/condor_shared_port" ] && exec "$folder/condor_shared_port" "$@"
done
exit 1
