#!/bin/sh
# Runs a command beside a throw-away PostgreSQL server on loopback, and removes the server afterwards.
#
#   scripts/with-postgres.sh COMMAND...
#
# The command finds the server's port in TEST_POSTGRES_PORT, and its certificates and its socket in the folder
# TEST_POSTGRES_CERTIFICATES. The superuser is tester, with the password in TEST_POSTGRES_PASSWORD. A standby, which
# replays nothing and has only a socket, is in the folder TEST_POSTGRES_STANDBY, under the same port number.
set -eu

# Debian keeps the server's programs off the PATH.
for folder in /usr/lib/postgresql/*/bin; do
    [ ! -x "$folder/initdb" ] || PATH=$folder:$PATH
done
# Nothing that the caller has set may lead to another server.
for name in $(env | sed -n 's/^\(PG[A-Z_]*\)=.*/\1/p'); do unset "$name"; done

home=$(mktemp -d /tmp/xmlgate-postgres.XXXXXX)
# PostgreSQL refuses to run as root.
as_owner() {
    if [ "$(id -u)" -eq 0 ]; then
        (cd "$home" && setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@")
    else
        "$@"
    fi
}
stop() {
    for data in "$home/data" "$home/standby"; do
        [ ! -f "$data/postmaster.pid" ] || as_owner pg_ctl stop --silent -D "$data" --mode immediate || true
    done
    rm -rf "$home"
}
trap stop EXIT
trap 'exit 130' HUP INT TERM
logged() { "$@" >>"$home/setup.log" 2>&1 || { cat "$home/setup.log" >&2; exit 1; }; }

# certificate NAME OPTION...
certificate() {
    name=$1
    shift
    logged openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj "/CN=$name" \
        -keyout "$home/$name.key" -out "$home/$name.crt" "$@"
}
certificate authority
certificate stranger
certificate server -CA "$home/authority.crt" -CAkey "$home/authority.key" \
    -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost -sha384
certificate by_certificate -CA "$home/authority.crt" -CAkey "$home/authority.key" -addext basicConstraints=CA:FALSE

export TEST_POSTGRES_CERTIFICATES="$home" TEST_POSTGRES_PASSWORD="s3cret@w/rd"
echo "$TEST_POSTGRES_PASSWORD" >"$home/password"
[ "$(id -u)" -ne 0 ] || chown -R nobody "$home"
logged as_owner initdb -D "$home/data" --no-sync --username tester --pwfile "$home/password" --auth scram-sha-256 \
    --encoding UTF8 --locale C
cat >>"$home/data/postgresql.conf" <<END
listen_addresses = '127.0.0.1'
unix_socket_directories = '$home'
fsync = off
ssl = on
ssl_cert_file = '$home/server.crt'
ssl_key_file = '$home/server.key'
ssl_ca_file = '$home/authority.crt'
END
# The tests make these three roles, which may each come in one way only.
cat >"$home/data/pg_hba.conf" <<END
hostnossl all without_tls 127.0.0.1/32 scram-sha-256
hostssl all with_tls 127.0.0.1/32 scram-sha-256
hostssl all by_certificate 127.0.0.1/32 cert
host all without_tls,with_tls,by_certificate 127.0.0.1/32 reject
host all all 127.0.0.1/32 scram-sha-256
local all all scram-sha-256
END
as_owner cp -Rp "$home/data" "$home/standby"
as_owner touch "$home/standby/standby.signal"

# Another program may take the free port before the server does.
for attempt in 1 2 3; do
    TEST_POSTGRES_PORT=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    as_owner pg_ctl start --silent --wait -D "$home/data" --log "$home/server.log" -o "-p $TEST_POSTGRES_PORT" && break
    [ "$attempt" -lt 3 ] || { cat "$home/server.log" >&2; exit 1; }
done
logged as_owner pg_ctl start --silent --wait -D "$home/standby" --log "$home/standby.log" \
    -o "-p $TEST_POSTGRES_PORT -k $home/standby -c listen_addresses="
export TEST_POSTGRES_PORT TEST_POSTGRES_STANDBY="$home/standby"

"$@"
