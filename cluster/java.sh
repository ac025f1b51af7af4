# What the scripts that run Java servers share. A script sets these, and then sources this file:
#
#   service  its name in messages
#   state    the absolute path of the folder for logs and process IDs
#
# shellcheck shell=bash disable=SC2154
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

die() {
  echo "$service: $*" >&2
  exit 1
}

need() { command -v "$1" >/dev/null || die "$1 is not installed. $2"; }

need_java() {
  "$java" -version >/dev/null 2>&1 ||
    die "Java is not installed. The servers need a JDK, 17 or 21 (Debian: apt install default-jdk-headless)."
}

# fetch_jars POM FOLDER WHAT [COMMAND [MAVEN_OPTION...]]: unless FOLDER exists, make it with the POM's
# jars in lib/. COMMAND is given the folder before it gets its name.
fetch_jars() {
  need_java
  [[ -d $2 ]] && return
  need mvn "It fetches $3 (Debian: apt install maven)."
  echo "Fetching $3 into $2, once" >&2
  mkdir -p "${2%/*}"
  partial=$(mktemp -d "${2%/*}/partial.XXXXXX")
  trap 'rm -rf "$partial"' EXIT
  mvn -B -q -f "$1" "${@:5}" org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$partial/lib" >&2 || die "Maven could not fetch the jars."
  "${4:-true}" "$partial"
  [[ -d $2 ]] || mv "$partial" "$2"
}

command_line() { ps -ww -o args= -p "$(<"$state/$1.pid")" 2>/dev/null; }

# running NAME: the process in NAME.pid is alive and is still ours, since IDs are reused.
running() {
  [[ -f $state/$1.pid && $(command_line "$1") == *"-Djobstages.process=$state/$1 "* ]]
}

listening() { (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# need_port OWNER VARIABLE
need_port() {
  need ps "It tells which processes are ours (Debian: apt install procps)."
  if ! running "$1" && listening "${!2}"; then
    die "port ${!2} is taken. Free it, or name another in $2."
  fi
}

# Small servers start faster, and take less memory, with these.
java_options=(-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Djava.net.preferIPv4Stack=true
  -Dorg.slf4j.simpleLogger.showDateTime=true -Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS)

# start_java NAME ARGS...: start a server, unless it runs.
start_java() {
  local name=$1
  shift
  running "$name" && return
  set -m # a process group of its own: Ctrl-C here spares it, and end_java reaches its children
  (cd "$state" && exec nohup "$java" "-Djobstages.process=$state/$name" "${java_options[@]}" "$@") \
    </dev/null >>"$state/$name.log" 2>&1 &
  echo $! >"$state/$name.pid"
  disown
  set +m
}

# end_java SIGNAL NAME: end a server and wait for that. It fails if the server did not run.
end_java() {
  local status=1
  if running "$2"; then
    kill "-$1" -- "-$(<"$state/$2.pid")"
    while running "$2"; do sleep 0.1; done
    status=0
  fi
  rm -f "$state/$2.pid"
  return $status
}
