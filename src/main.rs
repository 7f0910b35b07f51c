//! The `uscript` command.

/// Compiling and replicating make many small values. This allocator is quicker at those than the
/// system's, and takes its memory in large pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    uscript::run_command_line()
}
