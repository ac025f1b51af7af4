#!/usr/bin/env bash
# A Slurm with accounting on this machine's loopback interface. It needs root, and runs jobs as their users.
#
#   slurm.sh up    start munged, MariaDB, slurmdbd, slurmctld and one slurmd, and write slurm.conf
#   slurm.sh down  cancel the jobs, end the servers and remove the database
#
# These settings let several run side by side:
set -euo pipefail
: "${SLURM_STATE:=${TMPDIR:-/tmp}/jobstages-slurm}" # slurm.conf, the logs and the database; every user must reach it
: "${SLURM_PORT:=16817}"                            # the first of three
: "${SLURM_SETTINGS:=/dev/null}"                    # a file of further lines for slurm.conf

state=$(realpath -m "$SLURM_STATE")
export SLURM_CONF=$state/slurm.conf MYSQL_UNIX_PORT=$state/mariadb.socket PATH=$PATH:/usr/sbin
servers=(slurmd slurmctld slurmdbd mariadbd munged)

die() {
  echo "slurm: $*" >&2
  exit 1
}

# running NAME: the process in NAME.id is alive and is still ours, since IDs are reused.
running() { [[ -f $state/$1.id ]] && grep -qzxF "SLURM_CONF=$SLURM_CONF" "/proc/$(<"$state/$1.id")/environ" 2>/dev/null; }

# start NAME ARGS...: Slurm's servers listen on the address of the host's name, so each is given localhost for that.
start() {
  setsid unshare --uts sh -c 'echo $$ >"$0" && hostname localhost && exec "$@"' "$state/$1.id" "$@" </dev/null >>"$state/$1.log" 2>&1 &
  disown
}

# await NAME COMMAND...
await() {
  SECONDS=0
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < 60)) || { down >/dev/null; die "$1 did not start. See $state/$1.log."; }
    sleep 0.2
  done
}

listening() { (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

is_idle() { [[ $(sinfo --noheader --format %t | sort -u) == idle ]]; }

configure() {
  cat - "$SLURM_SETTINGS" >"$SLURM_CONF" <<EOF
ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$SLURM_PORT
SlurmdPort=$((SLURM_PORT + 1))
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/data/controller
SlurmdSpoolDir=$state/data/node
SlurmctldPidFile=$state/data/slurmctld.pid
SlurmdPidFile=$state/data/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=2,batch_sched_delay=0
SlurmdParameters=config_overrides
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=$((SLURM_PORT + 2))
AccountingStoragePass=$state/munge.socket
AccountingStorageTRES=gres/gpu
JobCompType=jobcomp/filetxt
JobCompLoc=$state/jobcomp.txt
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 Gres=gpu:2
PartitionName=batch Nodes=localhost Default=YES
EOF
  echo 'Name=gpu File=/dev/null'$'\n''Name=gpu File=/dev/zero' >"$state/gres.conf"
  install -m 600 /dev/stdin "$state/slurmdbd.conf" <<EOF
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort=$((SLURM_PORT + 2))
CommunicationParameters=NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
PidFile=$state/data/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
EOF
}

up() {
  ((EUID == 0)) || die "Slurm's servers need root."
  for server in "${servers[@]}" ip; do
    command -v "$server" >/dev/null || die "$server is not installed (Debian: apt install slurm-wlm slurmdbd munge mariadb-server iproute2)."
  done
  if ! running slurmctld; then
    down >/dev/null
    for port in 0 1 2; do
      ! listening $((SLURM_PORT + port)) || die "port $((SLURM_PORT + port)) is taken. Free it, or name three others in SLURM_PORT."
    done
    # Where 127.0.0.1 is the only address, the C library resolves no name for Slurm, not even localhost.
    [[ $(ip -4 -oneline address | wc -l) != 1 ]] || ip address add 127.0.0.2/8 dev lo
    mkdir -p "$state"/data/{controller,node}
    chmod 755 "$state" "$state/data"
    : >"$state/jobcomp.txt"
    configure
    head -c 1024 /dev/urandom | install -m 400 /dev/stdin "$state/data/munge.key"
    start munged --foreground --force --socket "$state/munge.socket" --key-file "$state/data/munge.key" \
      --pid-file "$state/data/munged.pid" --seed-file "$state/data/munge.seed"
    mariadb-install-db --no-defaults --user=root --datadir="$state/data/mariadb" --skip-test-db --skip-name-resolve >"$state/mariadbd.log" 2>&1
    start mariadbd --no-defaults --user=root --datadir="$state/data/mariadb" --socket="$MYSQL_UNIX_PORT" --skip-networking
    await mariadbd mariadb-admin --no-defaults --socket="$MYSQL_UNIX_PORT" ping
    start slurmdbd -D
    await slurmdbd listening $((SLURM_PORT + 2))
    start slurmctld -D
    await slurmctld listening "$SLURM_PORT"
    start slurmd -D
    await slurmd is_idle
  fi
  echo "export SLURM_CONF=$SLURM_CONF"
}

down() {
  if running slurmctld && running slurmd; then
    timeout 10 sh -c 'squeue --noheader --format %i | sed "s/[_+].*//" | sort -u | xargs -r scancel; while [ -n "$(squeue --noheader)" ]; do sleep 0.2; done' || true
  fi
  for server in "${servers[@]}"; do
    if running "$server"; then
      kill -KILL "$(<"$state/$server.id")"
      while running "$server"; do sleep 0.1; done
      echo "Ended $server."
    fi
    rm -f "$state/$server.id"
  done
  rm -rf "${state:?}/data"
}

case $#:${1:-} in
1:up | 1:down) "$1" ;;
*) die "usage: $0 up|down" ;;
esac
