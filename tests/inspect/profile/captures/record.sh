#!/usr/bin/env bash
# Records the arena game on loopback, for test_arena_captures.py. Run it from the project's root,
# with the right to capture, whenever the game's declarations change.
#
#     record.sh [FOLDER [BOTS [FRAMES]]]
set -euo pipefail
folder=${1:-$(dirname "$0")} bots=${2:-3} frames=${3:-300}
python=.venv/bin/python
port=$($python -c '
import socket
with socket.socket(type=socket.SOCK_DGRAM) as free:
    free.bind(("127.0.0.1", 0))
    print(free.getsockname()[1])')

for format in pcap pcapng; do
    tshark -q -i lo -f "udp port $port" -c "$frames" -a duration:25 -F "$format" -w - \
        >"$folder/arena.$format" &
    recorder=$!
    until [ -s "$folder/arena.$format" ]; do kill -0 $recorder && sleep 0.2; done
    sleep 1
    timeout 30 $python -m examples.arena --headless --port "$port" --bots "$bots" &
    wait $recorder
    kill $!
    # tshark's own reading of each datagram, for the tests to compare with.
    tshark -r "$folder/arena.$format" -d "udp.port==$port,data" -T fields \
        -e udp.srcport -e udp.dstport -e udp.length -e frame.time_relative \
        >"$folder/arena.$format.tsv"
done
