//! The system calls of the adapters. On a platform other than Unix, each returns an error.

pub(super) use self::implementation::*;

#[cfg(unix)]
mod implementation {
    use std::fs::File;
    use std::io;
    use std::os::fd::OwnedFd;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command};
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    pub(crate) fn require_support() -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn spawn_process_group(command: &mut Command) -> io::Result<Child> {
        command.process_group(0).spawn()
    }

    pub(crate) fn convert_to_file(stream: impl Into<OwnedFd>) -> io::Result<File> {
        Ok(stream.into().into())
    }

    pub(crate) fn set_nonblocking(file: &File) -> io::Result<()> {
        Ok(rustix::io::ioctl_fionbio(file, true)?)
    }

    pub(crate) fn count_unread_bytes(pipe: &File) -> io::Result<u64> {
        Ok(rustix::io::ioctl_fionread(pipe)?)
    }

    pub(crate) fn is_readable_within(file: &File, timeout: Duration) -> io::Result<bool> {
        let timeout = Timespec::try_from(timeout).ok();
        match poll(&mut [PollFd::new(file, PollFlags::IN)], timeout.as_ref()) {
            Err(rustix::io::Errno::INTR) => Ok(false),
            ready_count => Ok(ready_count? > 0),
        }
    }
}

#[cfg(not(unix))]
mod implementation {
    use std::fs::File;
    use std::io;
    use std::process::{Child, Command};
    use std::time::Duration;

    fn fail_as_unsupported<T>() -> io::Result<T> {
        Err(io::Error::new(
            io::ErrorKind::Unsupported,
            "querying a process or a TCP server requires Unix; on Windows, use WSL",
        ))
    }

    pub(crate) fn require_support() -> io::Result<()> {
        fail_as_unsupported()
    }

    pub(crate) fn spawn_process_group(_: &mut Command) -> io::Result<Child> {
        fail_as_unsupported()
    }

    pub(crate) fn convert_to_file<T>(_: T) -> io::Result<File> {
        fail_as_unsupported()
    }

    pub(crate) fn set_nonblocking(_: &File) -> io::Result<()> {
        fail_as_unsupported()
    }

    pub(crate) fn count_unread_bytes(_: &File) -> io::Result<u64> {
        fail_as_unsupported()
    }

    pub(crate) fn is_readable_within(_: &File, _: Duration) -> io::Result<bool> {
        fail_as_unsupported()
    }
}
