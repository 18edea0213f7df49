"""The system-call filter that every step runs under."""

import errno
import socket
import tempfile
from functools import cache
from typing import Any

# What reaches deep into the kernel that the host shares, and container runtimes refuse too.
# ptrace is not among them, since the lab watches with it.
FORBIDDEN = """
    acct add_key bpf chroot clock_adjtime clock_settime create_module delete_module fanotify_init
    finit_module fsconfig fsmount fsopen fspick get_kernel_syms init_module io_uring_enter
    io_uring_register io_uring_setup ioperm iopl kcmp kexec_file_load kexec_load keyctl
    lookup_dcookie mount mount_setattr move_mount nfsservctl open_by_handle_at open_tree
    perf_event_open pivot_root query_module quotactl quotactl_fd reboot request_key setdomainname
    sethostname setns settimeofday swapoff swapon sysfs syslog umount umount2 unshare uselib
    userfaultfd ustat vhangup _sysctl
    """.split()  # noqa: SIM905
# Runtimes and libraries try these, and do without them.
PROBED = frozenset({"io_uring_setup", "keyctl", "socket"})

# Others, such as the one that talks to a virtual machine's host, go round the network's namespace.
_FAMILIES = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, 16)  # The last is netlink.
_FAMILY_COUNT = 64
_AN_INT = 0xFFFFFFFF
_PR_SET_DUMPABLE = 4


@cache
def compiled(*, is_watched: bool, pins_cores: bool) -> dict[str, Any]:
    """The filter as the sandbox's first process loads it. Raises `RuntimeError` if it cannot be."""
    import pyseccomp as seccomp  # This fails without libseccomp, which only a sandbox needs.

    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.ERRNO(errno.ENOSYS))
    native = seccomp.system_arch()
    names = {seccomp.resolve_syscall(native, "socket"): "socket"}
    for name in [*FORBIDDEN, "connect"] if is_watched else FORBIDDEN:
        # A negative number is a call that this processor does not have.
        if (number := seccomp.resolve_syscall(native, name)) >= 0:
            rules.add_rule(seccomp.NOTIFY, number)
            names[number] = name
    for family in set(range(_FAMILY_COUNT)).difference(_FAMILIES):
        rules.add_rule(seccomp.NOTIFY, "socket", seccomp.Arg(0, seccomp.MASKED_EQ, _AN_INT, family))

    does_nothing = seccomp.ERRNO(0)
    if is_watched:
        # Programs that hold keys ask not to be readable, and would then hide from the watch.
        option = seccomp.Arg(0, seccomp.MASKED_EQ, _AN_INT, _PR_SET_DUMPABLE)
        rules.add_rule(does_nothing, "prctl", option)
    if pins_cores:
        rules.add_rule(does_nothing, "sched_setaffinity")
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        program = file.read().hex()
    return {
        "program": program,
        "names": names,
        "seccomp": seccomp.resolve_syscall(native, "seccomp"),
    }
