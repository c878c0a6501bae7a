#!/bin/sh
[ "$1" != --is-whole ] || { tail -n +3 "$0" | sha256sum | grep -q @DIGEST@ && exit 42; exit 1; }
# poolnet-shared-port: this launcher, then a zip archive of Python. If no Python here can load the
# archive, the stock daemon serves. The line above answers our drop-in, with a status that no empty
# or broken file gives.
trap '' HUP
PATH="${PATH:+$PATH:}/usr/bin:/bin:/usr/local/bin"
check='import binascii, sys
if sys.version_info < (3, 9):
    sys.stderr.write("Python %d.%d is older than 3.9\n" % sys.version_info[:2])
    sys.exit(3)
if binascii.crc32(open(sys.argv[1], "rb").read()[-@SIZE@:]) != @CRC@:
    sys.exit(sys.argv[1] + " is damaged")'
why="Python 3.9 or later is not installed"
status=3
for python in python3 python3.14 python3.13 python3.12 python3.11 python3.10 python3.9; do
    command -v "$python" > /dev/null || continue
    # A test load is slow, so it is made only after a Python failed to load and ran us again.
    why=$("$python" -I -S -c "$check" "$0" 2>&1) &&
        { [ -z "$POOLNET_SHARED_PORT_RETRY" ] || why=$("$python" -I -S "$0" --version 2>&1); } &&
        exec "$python" -I -S -X poolnet_version=@VERSION@ "$0" "$@"
    status=$?
done
unset POOLNET_SHARED_PORT_RETRY
printf '%s\n' "$why" >&2
[ -n "$CONDOR_INHERIT" ] || exit "$status"

# Append only to a log that is there: stock exits if it finds one that root created.
printf '%s The stock daemon takes over: %s\n' "$(date '+%m/%d/%y %H:%M:%S')" "$why" |
    dd of="$(condor_config_val SHARED_PORT_LOG)" oflag=append,nofollow conv=notrunc,nocreat
for folder in "$(condor_config_val LIBEXEC)" /usr/libexec/condor /usr/lib/condor/libexec; do
    [ -x "$folder/condor_shared_port" ] && exec "$folder/condor_shared_port" "$@"
done
exit 1
