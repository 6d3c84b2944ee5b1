#!/bin/sh
# Runs a command beside a throw-away MariaDB server on loopback, and removes the server afterwards.
#
#   scripts/with-mariadb.sh COMMAND...
#
# The command finds the server's port in TEST_MARIADB_PORT. The superuser is tester, with the password in
# TEST_MARIADB_PASSWORD, and ODBC has a driver named MariaDB. The server's own settings are the least safe ones: no
# strict mode, Latin-1, and tables without transactions.
set -eu

PATH=$PATH:/usr/sbin:/usr/libexec
# Nothing that the caller has set may lead to another server.
for name in $(env | sed -En 's/^((MYSQL|MARIADB)_[A-Z_]*)=.*/\1/p'); do unset "$name"; done

home=$(mktemp -d /tmp/xmlgate-mariadb.XXXXXX)
server=""
stop() {
    [ -z "$server" ] || { kill -KILL "$server" && wait "$server"; } 2>/dev/null || true
    rm -rf "$home"
}
trap stop EXIT
trap 'exit 130' HUP INT TERM

export TEST_MARIADB_PASSWORD="s3cret@w/rd"
export ODBCSYSINI="$home" ODBCINI="$home/odbc.ini"
printf '[MariaDB]\nDriver = libmaodbc.so\n' >"$home/odbcinst.ini"
cat >"$home/server.cnf" <<END
[mariadbd]
user = $(id -un)
datadir = $home/data
socket = $home/socket
pid-file = $home/pid
tmpdir = $home
bind-address = 127.0.0.1
skip-name-resolve
innodb-log-file-size = 16M
innodb-flush-log-at-trx-commit = 0
sql-mode = ''
character-set-server = latin1
default-storage-engine = MyISAM
END
cat >"$home/start.sql" <<END
create user if not exists tester@'127.0.0.1' identified by '$TEST_MARIADB_PASSWORD';
grant all on *.* to tester@'127.0.0.1' with grant option;
END
mariadb-install-db --defaults-file="$home/server.cnf" --skip-test-db >"$home/server.log" 2>&1 \
    || { cat "$home/server.log" >&2; exit 1; }

answers() { grep -q 'ready for connections' "$home/server.log"; }
# Another program may take the free port before the server does.
for attempt in 1 2 3; do
    TEST_MARIADB_PORT=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    : >"$home/server.log"
    mariadbd --defaults-file="$home/server.cnf" --port="$TEST_MARIADB_PORT" --init-file="$home/start.sql" \
        >>"$home/server.log" 2>&1 &
    server=$!
    until answers || ! kill -0 "$server" 2>/dev/null; do sleep 0.1; done
    ! answers || break
    server=""
    [ "$attempt" -lt 3 ] || { cat "$home/server.log" >&2; exit 1; }
done
export TEST_MARIADB_PORT

"$@"
