#!/bin/sh
# A throw-away RabbitMQ node with AMQP 1.0, on free ports of the loopback interface.
#
#   scripts/rabbitmq.sh with COMMAND...   starts it, runs the command, and always stops and removes it
#   scripts/rabbitmq.sh restart           for that command: stops the broker and starts it again, with its data
#
# It is the system's RabbitMQ, or that of the conda environment in RABBITMQ_CONDA. The command finds the node in
# BROKER_PORT, BROKER_TLS_PORT, BROKER_CERTIFICATE and BROKER_PASSWORD, and its major version in BROKER_VERSION.
# The user is gate.
set -eu

fail() { echo "rabbitmq: $*" >&2; exit 1; }

is_running() {
    # A process that has ended stays listed until its parent asks for it.
    case $(ps -o stat= -p "$1") in '' | *Z*) return 1 ;; esac
}

start() {
    : >"$BROKER_HOME/log"
    # The rabbitmq-server on the PATH changes to the system's user and folders.
    HOME=$BROKER_HOME "${RABBITMQ_SERVER:-/usr/lib/rabbitmq/bin/rabbitmq-server}" >>"$BROKER_HOME/log" 2>&1 </dev/null &
    echo $! >"$BROKER_HOME/launcher"
    deadline=$(($(date +%s) + 300))
    until grep -q 'Server startup complete' "$BROKER_HOME/log"; do
        if ! is_running $! || [ "$(date +%s)" -gt "$deadline" ]; then
            cat "$BROKER_HOME/log" >&2
            fail "the broker did not start"
        fi
        sleep 0.2
    done
}

# stop SIGNAL
stop() {
    [ -s "$BROKER_HOME/launcher" ] || return 0
    launcher=$(cat "$BROKER_HOME/launcher")
    # The launcher is a shell, and the broker its child.
    broker=$(pgrep -P "$launcher" || true)
    # shellcheck disable=SC2086 # a list of ids
    kill "-$1" $broker "$launcher" 2>/dev/null || true
    for process in $broker "$launcher"; do
        while is_running "$process"; do sleep 0.1; done
    done
    rm "$BROKER_HOME/launcher"
}

configure() {
    read -r BROKER_PORT BROKER_TLS_PORT RABBITMQ_DIST_PORT ERL_EPMD_PORT <<PORTS
$(python3 -c '
import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(4)]
print(*(one.getsockname()[1] for one in held))')
PORTS
    BROKER_CERTIFICATE=$BROKER_HOME/certificate.pem
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=broker \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:false \
        -keyout "$BROKER_HOME/key.pem" -out "$BROKER_CERTIFICATE" 2>/dev/null
    echo '[rabbitmq_amqp1_0].' >"$BROKER_HOME/plugins"
    cat >"$BROKER_HOME/rabbitmq.conf" <<CONFIG
listeners.tcp.default = 127.0.0.1:$BROKER_PORT
listeners.ssl.default = 127.0.0.1:$BROKER_TLS_PORT
ssl_options.certfile = $BROKER_CERTIFICATE
ssl_options.keyfile = $BROKER_HOME/key.pem
default_user = gate
default_pass = $BROKER_PASSWORD
disk_free_limit.absolute = 1MB
CONFIG
    export BROKER_PORT BROKER_TLS_PORT BROKER_CERTIFICATE RABBITMQ_DIST_PORT ERL_EPMD_PORT
    export ERL_EPMD_ADDRESS=127.0.0.1 RABBITMQ_NODENAME=xmlgate@localhost RABBITMQ_LOGS=-
    export RABBITMQ_CONF_ENV_FILE="$BROKER_HOME/none" RABBITMQ_CONFIG_FILE="$BROKER_HOME/rabbitmq.conf"
    export RABBITMQ_ADVANCED_CONFIG_FILE="$BROKER_HOME/none.config" RABBITMQ_ENABLED_PLUGINS_FILE="$BROKER_HOME/plugins"
    export RABBITMQ_MNESIA_BASE="$BROKER_HOME/data" RABBITMQ_LOG_BASE="$BROKER_HOME/logs"
    export RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='+sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}'
}

if [ -n "${RABBITMQ_CONDA:-}" ]; then
    # It needs the Erlang that came with it.
    PATH=$RABBITMQ_CONDA/bin:$PATH
    RABBITMQ_SERVER=$RABBITMQ_CONDA/lib/rabbitmq/sbin/rabbitmq-server
fi

case ${1:-} in
with)
    shift
    BROKER_HOME=$(mktemp -d)
    export BROKER_HOME BROKER_PASSWORD='hush/hush@7'
    epmd_id=
    trap 'stop KILL; [ -z "$epmd_id" ] || kill "$epmd_id"; rm -rf "$BROKER_HOME"' EXIT
    trap 'exit 130' INT TERM HUP
    configure
    # Started here, since the one that Erlang starts by itself would outlive the broker.
    epmd &
    epmd_id=$!
    until epmd -names >/dev/null 2>&1; do
        is_running "$epmd_id" || fail "epmd did not start"
        sleep 0.1
    done
    start
    BROKER_VERSION=$(sed -n 's/.*Starting RabbitMQ \([0-9]*\)\..*/\1/p' "$BROKER_HOME/log")
    export BROKER_VERSION
    "$@"
    ;;
restart)
    stop TERM
    start
    ;;
*) fail "usage: $0 with COMMAND... | restart" ;;
esac
