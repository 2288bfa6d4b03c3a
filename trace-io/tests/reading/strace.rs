//! The output of strace, under its various flags.

use crate::common::read_content;

#[test]
fn interrupted_call_yields_one_event() {
    let result = read_content(
        "10 read(0,  <unfinished ...>
         11 <... futex resumed>) = 0
         11 write(1, \"<... a resumed> +++\", 2) = 2
         10 <... read resumed>\"x\", 1) = 1
         10 --- SIGCHLD {si_signo=SIGCHLD} ---
         11 +++ killed by SIGSEGV (core dumped) +++
         10 exit_group(0) = ?
         10 +++ exited with 0 +++
         10 brk(NULL) = 0x1",
    );
    assert_eq!(
        result.format_traces(),
        ["read|exit_group", "futex|write|killed by SIGSEGV", "brk"]
    );
    assert_eq!(
        (result.get_ids(), result.format_warnings()),
        (vec!["10", "11", "10"], String::new())
    );
}

#[test]
fn pid_and_timestamp_prefixes_are_skipped() {
    for prefix in [
        "",
        "12:00:01 ",
        "42    1700000000.123456 ",
        "[pid    42] 12:00:01.123456 ",
        "42<cat>      0.000123 [  3] [00007f12] ",
        "[pid 42<cat>] 12:00:01 (+     0.000052) ",
    ] {
        let result = read_content(format!(
            "{prefix}close(3) = 0 <0.000011>\n{prefix}_exit(0) = ?\n"
        ));
        assert_eq!(result.format_traces(), ["close|_exit"], "{prefix}");
    }
}

#[test]
fn first_process_lines_with_and_without_pid_form_one_trace() {
    let result = read_content(
        "execve(\"/bin/sh\") = 0
clone(child_stack=NULL, flags=SIGCHLDstrace: Process 8 attached
, child_tidptr=0x7f) = 8
[pid     8] dup2(3, 1) = 1
[pid     7] wait4(-1,  <unfinished ...>
hello from the program
[pid     8] exit_group(0) = ?
[pid     8] +++ exited with 0 +++
<... wait4 resumed>NULL) = 8
exit_group(0) = ?",
    );
    assert_eq!(
        result.format_traces(),
        ["execve|clone|wait4|exit_group", "dup2|exit_group"]
    );
    assert_eq!(result.report.unmatched.first[0].line, Some(6));
    assert_eq!(result.report.unmatched.count, 1);
}

#[test]
fn calls_without_results_are_not_detected_as_strace() {
    assert_eq!(read_content("open() close()\n").get_format(), "lines");
}

#[test]
fn quiet_forms_give_the_same_processes() {
    let log = "execve(\"./p\") = 0
clone(flags=SIGCHLD) = 201
[pid   201] vfork( <unfinished ...>
[pid   200] wait4(-1,  <unfinished ...>
[pid   202] getuid() = 0
[pid   202] exit_group(0) = ?
[pid   202] +++ exited with 0 +++
[pid   201] <... vfork resumed>) = 202
[pid   201] exit_group(0) = ?
[pid   201] +++ exited with 0 +++
<... wait4 resumed>NULL) = 201
clone(flags=SIGCHLD) = 203
[pid   203] setsid() = 203
[pid   200] exit_group(0) = ?
[pid   200] +++ exited with 0 +++
pause() = 0
exit_group(0) = ?
+++ exited with 0 +++
";
    let without_exits: String = log
        .split_inclusive('\n')
        .filter(|line| !line.contains("+++"))
        .collect();
    for log in [log, &without_exits] {
        let expected = [
            "execve|clone|wait4|clone|exit_group",
            "vfork|exit_group",
            "getuid|exit_group",
            "setsid|pause|exit_group",
        ];
        assert_eq!(read_content(log).format_traces(), expected);
    }
}

#[test]
fn root_is_identified_when_forks_are_filtered_out() {
    let result = read_content(
        "openat(1) = 3
[pid    12] read(3) = 0
--- SIGCHLD {si_signo=SIGCHLD, si_code=CLD_EXITED, si_pid=12} ---
close(3) = 0
[pid    13] write(1) = 1
[pid    11] unlink(1) = 0
rmdir(1) = 0",
    );
    assert_eq!(
        result.format_traces(),
        ["openat|close|unlink|rmdir", "read", "write"]
    );
}

#[test]
fn attached_root_is_not_its_own_child() {
    let result = read_content(
        "strace: Process 7 attached
accept(3) = 4
clone(flags=SIGCHLD) = 8
[pid     7] close(4) = 0
[pid     8] read(4) = 0",
    );
    assert_eq!(result.format_traces(), ["accept|clone|close", "read"]);
}
