# Kills the process groups of a command and its descendants when standard input closes.
#
# Requests, one on each line:
#   PID    The command is now this process, which leads its own process group.
#   scan   Record the groups of its descendants, then write an empty line.
trap '' HUP INT PIPE TERM

add_group() {
    case "$groups " in
    *" $1 "*) ;;
    *) groups="$groups $1" ;;
    esac
}

# The id of an empty group can be reused by an unrelated process.
remove_empty_groups() {
    set -- $groups
    groups=
    for group; do
        kill -s 0 -- "-$group" && groups="$groups $group"
    done
}

# Needs Linux's /proc. In `stat`, the name is followed by the state, the parent and the group.
add_descendant_groups() {
    pending=$command_pid
    while [ -n "$pending" ]; do
        set -- $pending
        pending=
        for pid; do
            read -r stat <"/proc/$pid/stat" || continue
            stat=${stat##*) }
            stat=${stat#* * }
            [ "${stat%% *}" -gt 1 ] && add_group "${stat%% *}"
            for file in "/proc/$pid/task/"*/children; do
                children=
                read -r children <"$file"
                pending="$pending${children:+ $children}"
            done
        done
    done
}

groups=
command_pid=
while read -r request; do
    remove_empty_groups
    if [ "$request" = scan ]; then
        add_descendant_groups
        echo
    else
        command_pid=$request
        add_group "$command_pid"
    fi
done
add_descendant_groups
for group in $groups; do
    kill -s KILL -- "-$group"
done
